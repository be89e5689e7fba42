package main

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"zoe/engine/project"
)

var (
	//go:embed templates/PRD.md.txt
	prdTemplate []byte
	//go:embed templates/AGENTS.md.txt
	agentsTemplate []byte
)

func initCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init",
		Short: "Write this repository's .zoe/config.yaml, and templates for PRD.md and AGENTS.md",
		Long: "Write this repository's .zoe/config.yaml with the checks found, or ralphy's settings, and\n" +
			"templates for PRD.md and AGENTS.md. Files that exist are left as they are.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			root, p, err := openProject()
			if err != nil {
				return err
			}
			defer root.Close()
			out := cmd.OutOrStdout()
			for _, file := range []struct {
				name string
				text []byte
			}{{project.ConfigPath, p.Config()}, {"PRD.md", prdTemplate}, {"AGENTS.md", agentsTemplate}} {
				if _, err := root.Lstat(file.name); err == nil {
					fmt.Fprintln(out, "Kept", file.name)
					continue
				}
				if err := writeInRepository(root, file.name, file.text); err != nil {
					return err
				}
				fmt.Fprintln(out, "Wrote", file.name)
			}
			if len(p.Checks) == 0 {
				fmt.Fprintf(out, "\nNo checks were found. Add your test command to %s.\n", project.ConfigPath)
			} else {
				printList(out, "Checks", p.Checks)
			}
			fmt.Fprintln(out, "\nNext: commit .zoe/ and AGENTS.md, write your tasks in PRD.md, and run `zoe build`.")
			return nil
		},
	}
}

func ruleCommand() *cobra.Command {
	rule := groupCommand("rule", "Keep the rules that every agent is given")
	rule.AddCommand(&cobra.Command{
		Use:     "add TEXT",
		Short:   "Add a rule to this repository's .zoe/config.yaml",
		Example: `  zoe rule add "Use the logger, never console.log"`,
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			root, p, err := openProject()
			if err != nil {
				return err
			}
			defer root.Close()
			old, err := root.ReadFile(project.ConfigPath)
			// A new file takes the place of ralphy's, so it has to carry those settings.
			if errors.Is(err, fs.ErrNotExist) {
				old = p.Config()
			} else if err != nil {
				return err
			}
			text, err := project.AddRule(old, strings.Join(args, " "))
			if err != nil {
				return badInput(err)
			}
			if bytes.Equal(text, old) {
				fmt.Fprintln(cmd.OutOrStdout(), "That rule is already there.")
				return nil
			}
			if err := writeInRepository(root, project.ConfigPath, text); err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Added the rule to %s. Builds use it once it is committed.\n", project.ConfigPath)
			return nil
		},
	})
	return rule
}

// groupCommand holds subcommands. Without a RunE, cobra would answer a misspelt one with help and exit 0.
func groupCommand(name, short string) *cobra.Command {
	return &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
}

// openProject opens the checkout that holds the current directory, or else that directory.
func openProject() (*os.Root, *project.Project, error) {
	dir, _ := checkoutRoot(".")
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, nil, err
	}
	p, err := project.Load(root.FS())
	if err != nil {
		root.Close()
		return nil, nil, badInput(err)
	}
	return root, p, nil
}

// checkoutRoot returns the top of the checkout that holds dir, or dir itself if there is none.
func checkoutRoot(dir string) (root string, found bool) {
	root, err := filepath.Abs(dir)
	for ; err == nil && root != filepath.Dir(root); root = filepath.Dir(root) {
		if _, err := os.Lstat(filepath.Join(root, ".git")); err == nil {
			return root, true
		}
	}
	return dir, false
}

func writeInRepository(root *os.Root, name string, text []byte) error {
	if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	return root.WriteFile(name, text, 0o644)
}
