#!/bin/sh
# Stands in for `claude`: sleeps as long as the task in its prompt says, and writes one file.
set -- $({ echo "$*"; cat; } | sed -n 's/.*Do job \([0-9]*\) taking \([0-9.]*\) seconds.*/\1 \2/p')
[ $# -ge 2 ] || { echo 'no task in the prompt' >&2; exit 1; }
[ "$2" = 0 ] || sleep "$2"
echo "$1" >"out/$1.txt"
# ralphy merges only what the agent commits. Zoe and the shell loop commit by themselves.
[ -n "$ZOE_TASK_ID" ] || { git add out && git commit -qm "Do $1"; } >&2
echo '{"type":"result","subtype":"success","is_error":false,"result":"Done.","total_cost_usd":0,"usage":{"input_tokens":1,"output_tokens":1}}'
