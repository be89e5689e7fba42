# expect WHAT GOT WANT
expect() {
	[ "$2" = "$3" ] && return
	echo "FAIL $1: got $2, want $3"
	exit 1
}

for file in test/*_test.sh; do
	(. "./$file") || exit 1
	echo "ok   $file"
done
