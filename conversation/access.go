package conversation

import (
	"fmt"
	"slices"

	"zoe/chat"
	"zoe/internal/prose"
	"zoe/work"
)

// Role is something that a person may do in a repository.
type Role string

// The roles. Admin includes Request and Approve; nothing includes Merge.
const (
	Request Role = "request"
	Approve Role = "approve"
	Merge   Role = "merge"
	Admin   Role = "admin"
)

// Access is one person's standing in one repository.
type Access struct {
	Repo
	Roles []Role
	// Default marks the repository of the channel in which the person wrote.
	Default bool
	// Separate keeps this person from approving their own requests.
	Separate bool
}

func (a Access) has(role Role) bool {
	return slices.Contains(a.Roles, role) || role != Merge && slices.Contains(a.Roles, Admin)
}

// Known reports whether the person has any role at all.
func (s Sender) Known() bool {
	return len(s.Everywhere) > 0 || slices.ContainsFunc(s.Repos, func(a Access) bool { return len(a.Roles) > 0 })
}

// in returns the sender's standing in a repository. A build names its repository by source alone,
// and a request that has none yet is open to a role in any.
func (s Sender) in(repo Repo) Access {
	access := Access{Repo: repo, Roles: slices.Clone(s.Everywhere)}
	for _, a := range s.Repos {
		switch {
		case repo.Source == "":
			access.Roles = append(access.Roles, a.Roles...)
		case a.Source == repo.Source && (repo.Name == "" || repo.Name == a.Name):
			return a
		}
	}
	return access
}

// right is what an act takes.
type right int

const (
	toRead     right = iota // any role
	toTakePart              // the requester, or an approver
	toApprove               // whatever lets more be written or spent
	toMerge
)

// rightFor returns what a verb takes, for a build in some state.
func rightFor(verb work.Verb, state work.State) right {
	// The engine takes this to start a parked build, or to overturn a cancellation.
	if verb == work.Resume && (state == work.Parked || state == work.Cancelled) {
		return toApprove
	}
	switch verb {
	case work.MergePR:
		return toMerge
	case work.Pause, work.Resume, work.Cancel, work.Retry, work.Answer, work.Split:
		return toTakePart
	}
	return toApprove
}

// refusal says why the sender lacks a right over someone's request, or is empty if they have it.
func (s Sender) refusal(r right, repo Repo, requester string) string {
	a, own := s.in(repo), s.Key() == requester
	switch {
	case r == toRead && len(a.Roles) == 0, r == toTakePart && own && !a.has(Request) && !a.has(Approve):
		return s.lacks(Request, a.Repo)
	case r == toTakePart && !own && !a.has(Approve):
		return "This is someone else's request. " + s.lacks(Approve, a.Repo)
	case r == toApprove && !a.has(Approve):
		return s.lacks(Approve, a.Repo)
	case r == toApprove && own && a.Separate:
		return fmt.Sprintf("In %s, someone other than the requester has to approve. Ask a colleague who has the approve role.", plain(a.Name))
	case r == toMerge && !a.has(Merge):
		return s.lacks(Merge, a.Repo)
	}
	return ""
}

func (s Sender) lacks(role Role, repo Repo) string {
	grant := fmt.Sprintf("user role %s %s", s.Key(), role)
	if repo.Name != "" {
		grant += " " + repo.Name
	}
	return fmt.Sprintf("That takes the %s role, which %s does not have here. An admin can give it with %s.", role, name(s.Person), prose.Code(grant))
}

func (t *turn) refusal(r right) string { return t.from.refusal(r, t.Repo, t.Requester.Key()) }

// may checks a right over this conversation, and tells the sender if they lack it.
func (t *turn) may(r right) bool {
	if refusal := t.refusal(r); refusal != "" {
		t.tell("%s", refusal)
		return false
	}
	t.Touched = t.env.Now
	return true
}

// Stranger is the answer to a person who has no role.
func Stranger(p chat.Person) string {
	return fmt.Sprintf("I am not allowed to work for you yet. Your id is %s. Whoever runs me can add it to `ZOE_USERS`, or an admin can tell me %s.",
		prose.Code(p.Key()), prose.Code("user add "+p.Key()))
}

// Anonymous is the answer to a sender whom the platform hides.
const Anonymous = "I cannot tell who sent that, since it was posted anonymously. Send it again from your own account."

// TooMany is the answer to a person who has reached their hourly limit.
func TooMany(limit int) string {
	return fmt.Sprintf("You have made %s in the last hour, which is the limit. Try again later, or ask for a higher `limits.requests_per_hour` in zoe.yaml.", work.Count(limit, "request"))
}
