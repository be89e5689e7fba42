# The tour's agent. Zoe runs it like any other command agent, with the prompt on stdin. It follows
# the interview's choices, and uses nothing but the shell's own commands.
set -eu
files=${0%/*}/files

prompt=
while IFS= read -r line; do
	prompt="$prompt$line
"
done

heard() {
	case $prompt in *"$1"*) return 0 ;; esac
	return 1
}

# A choice arrives as an answer while planning, and as a sentence of the PRD while building.
LIMIT=100 REFUSAL=429 EXEMPT=/health HEALTH=yes HEALTH_RULE="/health is never limited." APOLOGY=
if heard "A: 20 requests" || heard "may make 20 requests"; then LIMIT=20; fi
if heard "A: 503" || heard "ones get 503"; then REFUSAL=503; fi
if heard "A: Yes, limit" || heard "Every path is limited."; then
	EXEMPT='' HEALTH=no HEALTH_RULE="Every path is limited."
fi
if heard "# Changes asked for"; then
	APOLOGY="(A real agent would make your change. The tour's script cannot, so this is the same again.)\\n\\n"
fi

# fill FILE prints a file with each @NAME@ replaced by that variable.
fill() {
	while IFS= read -r line; do
		while [ "${line#*@*@}" != "$line" ]; do
			printf %s "${line%%@*}"
			line=${line#*@}
			eval "printf %s \"\$${line%%@*}\""
			line=${line#*@}
		done
		printf '%s\n' "$line"
	done <"$files/$1"
}

case ${ZOE_REQUEST:-$ZOE_TASK_ID} in
interview | plan | prd) fill "$ZOE_REQUEST.json" ;;
probe) echo '{"questions": []}' ;;
consult)
	case ${prompt##*"# The remark"} in
	*\?*) echo '{"isChange": false, "answer": "A real agent would answer from the code. The one in this tour is a script, and cannot."}' ;;
	*) echo '{"isChange": true, "answer": ""}' ;;
	esac
	;;
T1)
	fill counter.sh >lib/counter.sh
	fill counter_test.sh >test/counter_test.sh
	echo "LESSON: test.sh runs every test/*_test.sh, so a new test needs no registering."
	;;
T2)
	fill policy.sh >lib/policy.sh
	fill policy_test.sh >test/policy_test.sh
	echo "Added the policy."
	;;
T3)
	# The first try is off by one, and claims success. Only the check's own output puts it right.
	if heard "FAIL request $LIMIT of $LIMIT"; then
		OVER=-gt
		echo "LESSON: count includes the current request, so compare it to the limit with -gt."
	else
		OVER=-ge
		echo "Done, and all tests pass."
	fi
	fill server.sh >server.sh
	fill limit_test.sh >test/limit_test.sh
	;;
T4)
	fill README.md >>README.md
	echo "Described the limit."
	;;
*)
	echo "The tour's agent is a script, and knows only the rate limiter." >&2
	exit 1
	;;
esac
