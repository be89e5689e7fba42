LIMIT=@LIMIT@
REFUSAL=@REFUSAL@

# exempt PATH succeeds for a path that is never limited.
exempt() {
	[ "$1" = "@EXEMPT@" ]
}
