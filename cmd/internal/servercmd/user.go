package servercmd

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/troika-mq/troika/cmd/internal/cli"
	"github.com/troika-mq/troika/internal/control"
)

var userCommand = cli.Jobs("user",
	"Keep the users and groups that CONNAUTH checks: add, passwd, groups, remove, list.", exitBadParameter, []cli.Command{
		{Name: "add", Usage: "[--group GROUP]... QMGR USER", Summary: "Add a user.", Help: passwordHelp, Run: runUserAdd},
		{Name: "passwd", Usage: "QMGR USER", Summary: "Change a user's password.", Help: passwordHelp, Run: runUserPasswd},
		{Name: "groups", Usage: "[--add GROUP]... [--remove GROUP]... QMGR USER", Summary: "Change a user's groups.",
			Run: runUserGroups},
		{Name: "remove", Usage: "QMGR USER", Summary: "Remove a user.", Run: runUserRemove,
			Help: "Its authority records stay. Its connections can open nothing more, " +
				"and keep what they have open until STOP CONN."},
		{Name: "list", Usage: "[--json] [QMGR]", Summary: "List the users and their groups.", Run: runUserList},
	})

const passwordHelp = "The password is asked for twice at a terminal, and is otherwise the first line of standard input."

func groupFlag(call *cli.Call, name, usage string, groups *[]string) {
	call.Flags.Func(name, usage, func(list string) error {
		*groups = append(*groups, strings.Split(list, ",")...)
		return nil
	})
}

func runUserAdd(ctx context.Context, call *cli.Call) error {
	change := new(control.UserChange)
	groupFlag(call, "group", "put it in this `GROUP`; those in mqm are administrators", &change.Join)
	return changeUser(ctx, call, control.AddUser, change, "User %s added.\n")
}

func runUserPasswd(ctx context.Context, call *cli.Call) error {
	return changeUser(ctx, call, control.SetPassword, new(control.UserChange), "The password of user %s is changed.\n")
}

func runUserGroups(ctx context.Context, call *cli.Call) error {
	change := new(control.UserChange)
	groupFlag(call, "add", "put it in this `GROUP`", &change.Join)
	groupFlag(call, "remove", "take it out of this `GROUP`", &change.Leave)
	return changeUser(ctx, call, control.SetGroups, change, "The groups of user %s are changed.\n")
}

func runUserRemove(ctx context.Context, call *cli.Call) error {
	return changeUser(ctx, call, control.RemoveUser, new(control.UserChange), "User %s removed.\n")
}

func changeUser(ctx context.Context, call *cli.Call, task control.Task, change *control.UserChange, done string) error {
	operands, err := call.Parse(2, len(call.Args))
	switch {
	case err != nil:
		return err
	case len(operands) > 2: // it is not repeated, since it may be a password
		return call.Usagef("there are too many arguments. A password is never one: it is read from standard input")
	case task == control.SetGroups && len(change.Join)+len(change.Leave) == 0:
		return call.Usagef("give --add or --remove")
	}
	qm, err := findQueueManager(operands[:1])
	if err != nil {
		return err
	}
	change.Name = operands[1]
	if task == control.AddUser || task == control.SetPassword {
		if change.Password, err = newPassword(call); err != nil {
			return call.Usagef("%v", err)
		}
	}
	if _, err := request(ctx, qm, control.Job{Task: task, User: *change}); err != nil {
		return jobFailure(qm, "did not confirm the change", err)
	}
	call.Printf(done, change.Name)
	return nil
}

func newPassword(call *cli.Call) (string, error) {
	password, err := call.ReadPassword("New password: ")
	if err != nil || !call.Interactive() {
		return password, err
	}
	if again, err := call.ReadPassword("The same again: "); err != nil || again != password {
		return "", errors.New("the passwords differ")
	}
	return password, nil
}

func runUserList(ctx context.Context, call *cli.Call) error {
	asJSON := call.Flags.Bool("json", false, "write a JSON array")
	qm, err := parseQueueManager(call)
	if err != nil {
		return err
	}
	var answer bytes.Buffer
	var users []control.User
	if _, err = control.Request(ctx, qm, control.Job{Task: control.ListUsers}, &answer); err == nil {
		err = json.Unmarshal(answer.Bytes(), &users)
	}
	switch {
	case err != nil:
		return jobFailure(qm, "did not list its users", err)
	case *asJSON:
		call.Printf("%s", answer.Bytes())
		return nil
	}
	for _, u := range users {
		call.Printf("%-30s GROUPS(%s) ADMIN(%s)\n", "USER("+u.Name+")",
			strings.Join(u.Groups, ","), pick(u.Administrator, "yes", "no"))
	}
	return nil
}
