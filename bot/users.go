package bot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"zoe/chat"
	"zoe/conversation"
	"zoe/internal/config"
	"zoe/internal/prose"
	"zoe/store"
)

// UserUsage lists the forms of the user command.
const UserUsage = `user list                          who has which role
user add PERSON [REPO]             give the request and approve roles
user role PERSON ROLES [REPO]      give more: request, approve, merge, admin
user remove PERSON [ROLES] [REPO]  take roles away; all, if none is named`

// UserError is a user command that was mistyped or not allowed. Nothing was changed.
type UserError string

func (e UserError) Error() string { return string(e) }

var allRoles = []conversation.Role{conversation.Request, conversation.Approve, conversation.Merge, conversation.Admin}

// Admin is whoever runs a user command.
type Admin struct {
	// Key names them in the audit trail.
	Key string
	// Platform completes an id that was typed without one.
	Platform chat.Platform
	// Everywhere is set for an admin of every repository. Otherwise Repos lists theirs.
	Everywhere bool
	Repos      []string
}

func (a Admin) runs(repo string) bool { return a.Everywhere || slices.Contains(a.Repos, repo) }

// manageUsers runs a user command that was typed in chat.
func (tx *transaction) manageUsers(ctx context.Context, from conversation.Sender, args string) error {
	by := Admin{Key: from.Key(), Platform: from.Platform, Everywhere: slices.Contains(from.Everywhere, conversation.Admin)}
	for _, a := range from.Repos {
		if slices.Contains(a.Roles, conversation.Admin) {
			by.Repos = append(by.Repos, a.Name)
		}
	}
	report, err := ManageUsers(ctx, tx.Tx, tx.bot.cfg, by, strings.Fields(args))
	if refusal, ok := errors.AsType[UserError](err); ok {
		report, err = string(refusal), nil
	}
	if err != nil {
		return err
	}
	return tx.answer(ctx, from.Here, prose.Block(report))
}

// ManageUsers runs a user command, and returns its report in plain text.
func ManageUsers(ctx context.Context, tx *store.Tx, cfg *config.Config, by Admin, args []string) (string, error) {
	if !by.Everywhere && len(by.Repos) == 0 {
		return "", UserError("managing users takes the admin role, which " + by.Key + " does not have")
	}
	if len(args) == 1 && strings.EqualFold(args[0], "list") {
		return listUsers(ctx, tx, cfg, by, "")
	}
	change, err := parseChange(cfg, by, args)
	if err != nil {
		return "", err
	}
	if err := change.apply(ctx, tx, by); err != nil {
		return "", err
	}
	report, err := listUsers(ctx, tx, cfg, by, change.person)
	if change.verb == "remove" && slices.ContainsFunc(configured(cfg), change.covers) {
		report += "\n\nRoles from the settings stay until ZOE_USERS or zoe.yaml is edited and Zoe restarted."
	}
	return report, err
}

// roleChange is a parsed add, role or remove.
type roleChange struct {
	verb, person, repo string
	roles              []conversation.Role
}

func parseChange(cfg *config.Config, by Admin, args []string) (roleChange, error) {
	if len(args) < 2 || !slices.Contains([]string{"add", "role", "remove"}, strings.ToLower(args[0])) {
		return roleChange{}, UserError(UserUsage)
	}
	c := roleChange{verb: strings.ToLower(args[0]), person: strings.Trim(args[1], "<@!>`")}
	if !strings.Contains(c.person, ":") {
		c.person = string(by.Platform) + ":" + c.person
	}
	platform, id, _ := strings.Cut(c.person, ":")
	if id == "" || !slices.Contains([]chat.Platform{chat.Slack, chat.Discord, chat.Telegram, chat.Terminal}, chat.Platform(platform)) ||
		(platform == string(chat.Discord) || platform == string(chat.Telegram)) && strings.Trim(id, "0123456789") != "" {
		return c, UserError(fmt.Sprintf("%q is not a person's id, such as slack:U123, discord:456 or telegram:789; Zoe tells people theirs when they mention it", args[1]))
	}
	for _, arg := range args[2:] {
		if err := c.take(cfg, arg); err != nil {
			return c, err
		}
	}
	switch {
	case c.roles != nil:
	case c.verb == "add":
		c.roles = []conversation.Role{conversation.Request, conversation.Approve}
	case c.verb == "remove":
		c.roles = allRoles
	default:
		return c, UserError("name the roles to give: request, approve, merge or admin")
	}
	if !by.runs(c.repo) {
		return c, UserError("you are an admin only of " + strings.Join(by.Repos, ", ") + ": end the command with that repository's name")
	}
	return c, nil
}

// take reads an argument as roles or, failing that, as a repository.
func (c *roleChange) take(cfg *config.Config, arg string) error {
	var roles []conversation.Role
	for role := range strings.SplitSeq(strings.Trim(strings.ToLower(arg), ","), ",") {
		roles = append(roles, conversation.Role(role))
	}
	if !slices.ContainsFunc(roles, func(r conversation.Role) bool { return !slices.Contains(allRoles, r) }) {
		c.roles = append(c.roles, roles...)
		return nil
	}
	i := slices.IndexFunc(cfg.Repos, func(r config.Repo) bool { return strings.EqualFold(r.Name, arg) })
	if i < 0 || c.repo != "" {
		return UserError(fmt.Sprintf("%q is neither a role (request, approve, merge, admin) nor the one repository to change", arg))
	}
	c.repo = cfg.Repos[i].Name
	return nil
}

// covers reports whether a removal is aimed at a grant.
func (c roleChange) covers(g store.Grant) bool {
	return g.Person == c.person && (c.repo == "" || strings.EqualFold(g.Repo, c.repo)) && slices.Contains(c.roles, conversation.Role(g.Role))
}

func (c roleChange) apply(ctx context.Context, tx *store.Tx, by Admin) error {
	var grants []store.Grant
	var names []string
	for _, role := range c.roles {
		grants, names = append(grants, store.Grant{Person: c.person, Repo: c.repo, Role: string(role)}), append(names, string(role))
	}
	save := tx.AddGrant
	if c.verb == "remove" {
		held, err := tx.Grants(ctx, c.person)
		if err != nil {
			return err
		}
		grants, save = slices.DeleteFunc(held, func(g store.Grant) bool { return !c.covers(g) }), tx.DeleteGrant
	}
	for _, g := range grants {
		if err := save(ctx, g); err != nil {
			return fmt.Errorf("storing a role: %w", err)
		}
	}
	detail := strings.Join(names, ",") + " in " + cmp.Or(c.repo, "every repository")
	return tx.Audit(ctx, store.AuditEntry{Who: by.Key, Action: "user " + c.verb, Subject: c.person, Detail: detail})
}

// listUsers lays out the roles that an admin may see: one person's, or everyone's.
func listUsers(ctx context.Context, tx *store.Tx, cfg *config.Config, by Admin, person string) (string, error) {
	stored, err := tx.AllGrants(ctx)
	if err != nil {
		return "", fmt.Errorf("reading roles: %w", err)
	}
	var rows []string
	roles := map[string][]string{}
	for source, grants := range map[string][]store.Grant{"settings": configured(cfg), "user command": stored} {
		for _, g := range grants {
			if (person == "" || g.Person == person) && (g.Repo == "" || by.runs(g.Repo)) {
				row := g.Person + "\t" + cmp.Or(g.Repo, "(all)") + "\t" + source
				rows, roles[row] = append(rows, row), append(roles[row], g.Role)
			}
		}
	}
	if rows == nil && person == "" {
		return "Nobody has a role yet. Add someone with: user add PERSON", nil
	}
	if rows == nil {
		return person + " has no role.", nil
	}
	slices.Sort(rows)
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "PERSON\tREPOSITORY\tFROM\tROLES")
	for _, row := range slices.Compact(rows) {
		fmt.Fprintf(table, "%s\t%s\n", row, strings.Join(roles[row], ", "))
	}
	err = table.Flush()
	return strings.TrimSpace(out.String()), err
}
