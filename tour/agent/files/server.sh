. ./lib/counter.sh
. ./lib/policy.sh
. ./lib/router.sh

while read -r second client path; do
	if ! exempt "$path" && count "$second" "$client" && [ "$count" @OVER@ "$LIMIT" ]; then
		echo "$REFUSAL"
	else
		route "$path"
	fi
done
