package store

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/oklog/ulid/v2"
)

// ErrNotFound is returned for a row that does not exist.
var ErrNotFound = sql.ErrNoRows

// NewID returns 26 letters and digits that sort in the order they were made.
func NewID() string { return ulid.Make().String() }

// encode returns the JSON of a stored type, none of which can fail to encode.
func encode[T any](value T) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(fmt.Sprintf("encoding a %T: %v", value, err))
	}
	return string(data)
}

// decode takes the results of a query for one JSON column.
func decode[T any](data string, err error) (value T, _ error) {
	if err == nil {
		err = json.Unmarshal([]byte(data), &value)
	}
	if err != nil {
		return value, fmt.Errorf("reading a %T: %w", value, err)
	}
	return value, nil
}

// decodeAll is decode for many rows.
func decodeAll[T any](rows []string, err error) ([]T, error) {
	values := make([]T, len(rows))
	for i := 0; i < len(rows) && err == nil; i++ {
		values[i], err = decode[T](rows[i], nil)
	}
	return values, err
}

// column makes outside text fit a text column: PostgreSQL refuses NUL and bad UTF-8.
func column(text string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", ""), "\uFFFD")
}
