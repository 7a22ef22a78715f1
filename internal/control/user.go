package control

// The tasks that keep the queue manager's users. Only the active instance does them. ListUsers
// writes a JSON array of User.
const (
	AddUser     Task = "add-user"
	SetPassword Task = "set-password"
	SetGroups   Task = "set-groups"
	RemoveUser  Task = "remove-user"
	ListUsers   Task = "list-users"
)

// A UserChange is what one of those tasks is to do.
type UserChange struct {
	Name     string   `json:"name"`
	Password string   `json:"password,omitempty"`
	Join     []string `json:"join,omitempty"`
	Leave    []string `json:"leave,omitempty"`
}

// A User is a stored user, without its password.
type User struct {
	Name          string   `json:"name"`
	Groups        []string `json:"groups"`
	Administrator bool     `json:"administrator"`
}
