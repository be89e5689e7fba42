package git

import "testing"

func TestRelativeAddresses(t *testing.T) {
	for _, c := range []struct{ base, relative, want string }{
		{"https://example.com/shop/api.git", "../lib.git", "https://example.com/shop/lib.git"},
		{"https://example.com/shop/api/", "../../other/lib", "https://example.com/other/lib"},
		{"git@example.com:shop/api.git", "../../other/lib.git", "git@example.com:other/lib.git"},
		{"/srv/api", "./lib", "/srv/api/lib"},
	} {
		if got := relativeTo(c.base, c.relative); got != c.want {
			t.Errorf("%s from %s: got %s, want %s", c.relative, c.base, got, c.want)
		}
	}
}
