package chattest

import (
	"io"
	"net/http"

	"zoe/chat"
)

// FormFile reads the file in one field of a multipart request.
func FormFile(r *http.Request, field string) (chat.File, error) {
	part, header, err := r.FormFile(field)
	if err != nil {
		return chat.File{}, err
	}
	defer part.Close()
	data, err := io.ReadAll(part)
	return chat.File{Name: header.Filename, Data: data}, err
}
