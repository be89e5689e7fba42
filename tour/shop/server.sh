. ./lib/router.sh

while read -r second client path; do
	route "$path"
done
