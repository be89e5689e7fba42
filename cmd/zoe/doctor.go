package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"zoe/internal/doctor"
)

func doctorCommand(a *app) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check git, the sandbox, agents, tokens, repositories, disk and database",
		Long:  "Check the installation, and print the fix for each fault. Exits with 1 if there is any; advice does not count.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var findings []doctor.Finding
			if err := a.load(); err != nil {
				findings = []doctor.Finding{{Subject: "Settings", Detail: err.Error(), Fix: "correct that and run this again; docs/configuration.md has every setting"}}
			} else {
				findings = a.doctor().Examine(cmd.Context())
			}
			report := doctor.Report{Out: os.Stdout, Redact: a.redacted}
			if !asJSON {
				report.Print(findings)
				fmt.Println("\n" + doctor.Summary(findings))
			} else if err := report.JSON(findings); err != nil {
				return err
			}
			if doctor.Faulty(findings) {
				return errReported
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the findings as JSON")
	return cmd
}

func (a *app) doctor() *doctor.Doctor {
	return &doctor.Doctor{Config: a.cfg, Runner: a.runner, Log: a.log, Serving: a.serving()}
}
