# count SECOND CLIENT sets $count to the client's requests in that minute, this one included.
count() {
	if [ "$(($1 / 60))" != "$minute" ]; then
		minute=$(($1 / 60)) seen=
	fi
	case $seen in
	*" $2="*)
		rest=${seen#*" $2="}
		count=$((${rest%%;*} + 1))
		seen="${seen%%" $2="*} $2=$count;${rest#*;}"
		;;
	*) count=1 seen="$seen $2=1;" ;;
	esac
}
