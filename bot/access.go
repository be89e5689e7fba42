package bot

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"zoe/chat"
	"zoe/conversation"
	"zoe/internal/config"
	"zoe/store"
)

// access reads a person's roles afresh, so that a change counts from their next click.
func (tx *transaction) access(ctx context.Context, person chat.Person, at chat.Place) (conversation.Sender, error) {
	cfg, from := tx.bot.cfg, conversation.Sender{Person: person}
	grants, err := tx.Grants(ctx, person.Key())
	if err != nil {
		return from, fmt.Errorf("reading roles: %w", err)
	}
	grants = append(grants, slices.DeleteFunc(configured(cfg), func(g store.Grant) bool { return g.Person != person.Key() })...)
	// Whoever has the terminal has the settings and the database too.
	operator := person.Platform == chat.Terminal
	if operator {
		grants = append(grants, store.Grant{Role: string(conversation.Admin)})
	}
	moves, err := tx.Moves(ctx, string(at.Platform))
	if err != nil {
		return from, err
	}
	isHere := func(channel string) bool {
		id, ours := strings.CutPrefix(channel, string(at.Platform)+":")
		return ours && (id == at.Channel || moves[id] == at.Channel)
	}
	from.Everywhere = rolesIn(grants, "")
	for _, repo := range cfg.Repos {
		from.Repos = append(from.Repos, conversation.Access{
			Repo:    conversation.Repo{Name: repo.Name, Source: repo.Source, Base: repo.Base},
			Roles:   rolesIn(grants, repo.Name),
			Default: slices.ContainsFunc(repo.Channels, isHere), Separate: repo.SeparateApprover && !operator,
		})
	}
	return from, nil
}

func rolesIn(grants []store.Grant, repo string) []conversation.Role {
	var roles []conversation.Role
	for _, g := range grants {
		if g.Repo == "" || strings.EqualFold(g.Repo, repo) {
			roles = append(roles, conversation.Role(g.Role))
		}
	}
	return roles
}

// configured returns the roles that the settings give, which no command can take away.
func configured(cfg *config.Config) []store.Grant {
	var grants []store.Grant
	for _, person := range cfg.Users {
		grants = append(grants, store.Grant{Person: person, Role: string(conversation.Admin)})
	}
	for _, repo := range cfg.Repos {
		for _, role := range slices.Sorted(maps.Keys(repo.Roles)) {
			for _, person := range repo.Roles[role] {
				grants = append(grants, store.Grant{Person: person, Repo: repo.Name, Role: role})
			}
		}
	}
	return grants
}
