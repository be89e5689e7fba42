. ./lib/counter.sh

count 0 192.0.2.1
count 1 192.0.2.2
expect "another client" "$count" 1
count 59 192.0.2.1
expect "the same minute" "$count" 2
count 60 192.0.2.1
expect "the next minute" "$count" 1
