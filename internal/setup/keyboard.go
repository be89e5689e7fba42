package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"charm.land/huh/v2"
	"charm.land/lipgloss/v2"
)

// keyboard asks in a terminal, and leaves each choice behind as one line.
type keyboard struct{ in, out *os.File }

func (k keyboard) run(ctx context.Context, field huh.Field) error {
	form := huh.NewForm(huh.NewGroup(field)).WithInput(k.in).WithOutput(k.out).WithTheme(huh.ThemeFunc(theme))
	err := form.RunWithContext(ctx)
	if errors.Is(err, huh.ErrUserAborted) || ctx.Err() != nil {
		return ErrStopped
	}
	return err
}

// theme keeps to the terminal's own sixteen colours, which suit it whether light or dark.
func theme(dark bool) *huh.Styles {
	styles := huh.ThemeBase(dark)
	focused := &styles.Focused
	focused.Title = focused.Title.Bold(true)
	focused.Base = focused.Base.BorderForeground(lipgloss.Blue)
	focused.SelectSelector = focused.SelectSelector.Foreground(lipgloss.Blue)
	focused.SelectedOption = focused.SelectedOption.Foreground(lipgloss.Blue)
	return styles
}

func (k keyboard) echo(question, answer string) {
	_, _ = lipgloss.Fprintln(k.out, question, lipgloss.NewStyle().Foreground(lipgloss.Blue).Render(answer))
}

func (k keyboard) line(ctx context.Context, question, preset string) (string, error) {
	var answer string
	if preset != "" {
		question = fmt.Sprintf("%s (Enter takes the one shown)", question)
	}
	if err := k.run(ctx, huh.NewInput().Title(question).Placeholder(preset).Value(&answer)); err != nil {
		return "", err
	}
	return cmp.Or(strings.TrimSpace(answer), preset), nil
}

func (k keyboard) secret(ctx context.Context, question string) (string, error) {
	var answer string
	err := k.run(ctx, huh.NewInput().Title(question).EchoMode(huh.EchoModePassword).Value(&answer))
	return strings.TrimSpace(answer), err
}

func (k keyboard) choose(ctx context.Context, question string, choices []string, preset int) (int, error) {
	options := make([]huh.Option[int], len(choices))
	for i, choice := range choices {
		options[i] = huh.NewOption(choice, i)
	}
	chosen := preset
	err := k.run(ctx, huh.NewSelect[int]().Title(question).Options(options...).Value(&chosen))
	if err == nil {
		k.echo(question, choices[chosen])
	}
	return chosen, err
}
