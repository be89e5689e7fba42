expect "a known path" "$(echo "0 192.0.2.1 /products" | sh server.sh)" 200
expect "an unknown path" "$(echo "0 192.0.2.1 /nowhere" | sh server.sh)" 404
