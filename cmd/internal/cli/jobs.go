package cli

import (
	"context"
	"fmt"
)

// Jobs returns the verb whose first argument chooses one of jobs.
func Jobs(name, summary string, usageCode int, jobs []Command) Command {
	list := "The jobs:\n"
	for _, job := range jobs {
		list += fmt.Sprintf("  %-13s %s\n", job.Name, job.Summary)
	}
	run := func(ctx context.Context, call *Call) error {
		for _, job := range jobs {
			if len(call.Args) > 0 && call.Args[0] == job.Name {
				job.Name, job.Verb, job.UsageCode, call.Args = name+" "+job.Name, true, usageCode, call.Args[1:]
				return Exit(job.Execute(ctx, call), nil)
			}
		}
		operands, err := call.Parse(0, len(call.Args))
		switch {
		case err != nil:
			return err
		case len(operands) == 0:
			return call.Usagef("name a job. %s", list)
		}
		return call.Usagef("there is no job %q. %s", operands[0], list)
	}
	return Command{
		Name: name, Verb: true, Usage: "JOB [ARGUMENTS]", Summary: summary, UsageCode: usageCode,
		Help: list + "\n\"troika " + name + " JOB --help\" describes one.", Run: run, subcommands: jobs,
	}
}
