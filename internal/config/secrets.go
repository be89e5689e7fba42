package config

import (
	"net/url"
	"slices"
)

// Secrets lists the values that must stay out of logs, messages and commits.
func (c *Config) Secrets() []string {
	secrets := []string{
		c.Slack.BotToken, c.Slack.AppToken, c.Slack.WebhookURL,
		c.Discord.BotToken, c.Discord.WebhookURL,
		c.Telegram.BotToken,
		c.Forges.GitHubToken, c.Forges.GiteaToken,
		c.HTTP.Token,
	}
	secrets = append(secrets, credentialsIn(c.DatabaseURL)...)
	for _, repo := range c.Repos {
		secrets = append(secrets, credentialsIn(repo.Source)...)
	}
	return slices.DeleteFunc(secrets, func(s string) bool { return s == "" })
}

// credentialsIn finds the password or token in a URL. A short one counts only in its place
// there: were "postgres" a secret, no commit that mentions it could land.
func credentialsIn(address string) []string {
	const distinctive = 12
	u, err := url.Parse(address)
	if err != nil {
		return nil
	}
	var found []string
	password, hasPassword := u.User.Password()
	if hasPassword {
		found = append(found, u.User.String()+"@"+u.Host)
	} else if u.Scheme == "https" && len(u.User.Username()) >= 2*distinctive {
		password = u.User.Username() // a forge's token, given as the user
	}
	for _, candidate := range []string{password, u.Query().Get("password")} {
		if len(candidate) >= distinctive {
			found = append(found, candidate)
		}
	}
	return found
}
