. ./lib/policy.sh

# after N REQUEST prints the status of a request that follows N others.
after() {
	sent=0
	{
		while [ $((sent += 1)) -le "$1" ]; do echo "0 192.0.2.1 /products"; done
		echo "$2"
	} | sh server.sh | {
		while read -r status; do last=$status; done
		echo "$last"
	}
}

expect "request $LIMIT of $LIMIT" "$(after $((LIMIT - 1)) "0 192.0.2.1 /products")" 200
expect "one more" "$(after "$LIMIT" "0 192.0.2.1 /products")" "$REFUSAL"
expect "another client" "$(after "$LIMIT" "0 192.0.2.2 /products")" 200
expect "the next minute" "$(after "$LIMIT" "60 192.0.2.1 /products")" 200
