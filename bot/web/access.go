package web

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const sessionLife = 30 * 24 * time.Hour

// guard checks the Host header, and tells the browser to run and load nothing but our own files.
func (s *Server) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "+
			"connect-src 'self'; form-action 'self'; base-uri 'self'; frame-ancestors 'none'")
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Referrer-Policy", "no-referrer")
		h.Set("Cache-Control", "no-store")
		if !s.knowsHost(r.Host) {
			http.Error(w, "Zoe does not answer to this host name. Set ZOE_PUBLIC_URL to the address that people use.", http.StatusMisdirectedRequest)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// knowsHost stops DNS rebinding, in which another site points its own name at this machine.
// That takes a name, so any numeric address is fine.
func (s *Server) knowsHost(header string) bool {
	host := (&url.URL{Host: header}).Hostname()
	if net.ParseIP(host) != nil || strings.EqualFold(host, "localhost") {
		return true
	}
	for _, address := range []string{s.opts.Config.HTTP.PublicURL, "//" + s.opts.Config.HTTP.Addr} {
		if u, err := url.Parse(address); err == nil && host != "" && strings.EqualFold(host, u.Hostname()) {
			return true
		}
	}
	return false
}

// authenticate admits a bearer token or a session cookie, and exchanges a token in a link or
// in the sign-in form for that cookie.
func (s *Server) authenticate(next http.Handler) http.Handler {
	if s.opts.Config.HTTP.Open {
		return next
	}
	// The browser never keeps the token itself. Ports share cookies, so the name is derived too.
	digest := sha256.Sum256([]byte("session " + s.token))
	name, session := "zoe_"+hex.EncodeToString(digest[:4]), hex.EncodeToString(digest[4:])

	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Body = http.MaxBytesReader(w, r.Body, 4<<10)
		offered := strings.TrimSpace(r.FormValue("token"))
		bearer, _ := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
		cookie, err := r.Cookie(name)
		switch {
		case same(offered, s.token):
			http.SetCookie(w, &http.Cookie{
				Name: name, Value: session, Path: "/", MaxAge: int(sessionLife.Seconds()),
				HttpOnly: true, Secure: r.Header.Get("X-Forwarded-Proto") == "https",
				SameSite: http.SameSiteLaxMode, // Strict would drop it from a link in chat
			})
			w.Header().Set("Location", withoutToken(r.URL))
			w.WriteHeader(http.StatusSeeOther)
		case same(bearer, s.token), err == nil && same(cookie.Value, session):
			next.ServeHTTP(w, r)
		default:
			w.Header().Set("WWW-Authenticate", "Bearer")
			s.render(w, r, http.StatusUnauthorized, "signin", view{Title: "Sign in", Data: offered != ""})
		}
	})
}

func same(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }

// withoutToken is relative, so that it stays on this site and under a proxy's path prefix.
func withoutToken(u *url.URL) string {
	query := u.Query()
	query.Del("token")
	path := u.EscapedPath()
	return strings.TrimSuffix("./"+path[strings.LastIndex(path, "/")+1:]+"?"+query.Encode(), "?")
}
