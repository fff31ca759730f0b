package git

import (
	"cmp"
	"context"
	"os"
	"strings"
)

// Identity returns the variables that give a commit the author and the committer that the user's own git would: from
// its variables, else from its settings. Where neither says, the name and the email address are the given ones.
func (c Command) Identity(ctx context.Context, name, email string) (env []string) {
	setting := func(key string) string {
		value, _ := c.Output(ctx, "config", "--get", key) // an error is a key that is not set
		return strings.TrimSuffix(value, "\n")
	}
	name, email = cmp.Or(setting("user.name"), name), cmp.Or(setting("user.email"), os.Getenv("EMAIL"), email)
	for _, role := range []string{"author", "committer"} {
		prefix := "GIT_" + strings.ToUpper(role) + "_"
		env = append(env,
			prefix+"NAME="+cmp.Or(os.Getenv(prefix+"NAME"), setting(role+".name"), name),
			prefix+"EMAIL="+cmp.Or(os.Getenv(prefix+"EMAIL"), setting(role+".email"), email))
		if date := os.Getenv(prefix + "DATE"); date != "" {
			env = append(env, prefix+"DATE="+date)
		}
	}
	return env
}
