# route PATH prints the status of a request.
route() {
	case $1 in
	/health | /products) echo 200 ;;
	*) echo 404 ;;
	esac
}
