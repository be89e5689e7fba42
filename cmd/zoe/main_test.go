package main_test

import (
	"testing"

	"zoe/internal/zoetest"
)

func TestMain(m *testing.M) { zoetest.Main(m) }
