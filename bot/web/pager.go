package web

import (
	"net/http"
	"strconv"
	"strings"
)

// Rows on one page.
const (
	listSize   = 50
	taskSize   = 100
	reviewSize = 3
)

// pager links to the pages beside this one; a link is empty at the end.
type pager struct{ Previous, Next string }

// paged reads the page that a request asks for.
func paged[T any](r *http.Request, size int32, read func(limit, offset int32) ([]T, error)) ([]T, pager, error) {
	query := r.URL.Query()
	// Twenty bits keep the offset within an int32. Anything but a number means the first page.
	asked, _ := strconv.ParseUint(query.Get("page"), 10, 20)
	number := max(int32(asked), 1)
	link := func(to int32) string {
		query.Set("page", strconv.Itoa(int(to)))
		return "./" + strings.TrimPrefix(r.URL.EscapedPath(), "/") + "?" + query.Encode()
	}

	var p pager
	rows, err := read(size+1, (number-1)*size)
	if number > 1 {
		p.Previous = link(number - 1)
	}
	if len(rows) > int(size) {
		rows, p.Next = rows[:size], link(number+1)
	}
	return rows, p, err
}

// window pages through rows that are already in memory.
func window[T any](rows []T) func(limit, offset int32) ([]T, error) {
	return func(limit, offset int32) ([]T, error) {
		return rows[min(int(offset), len(rows)):min(int(offset+limit), len(rows))], nil
	}
}
