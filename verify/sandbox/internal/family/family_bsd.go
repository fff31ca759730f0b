//go:build unix && !linux && !darwin

package family

// processes lists none here, so only the leader's group is ended.
func processes() []int { return nil }
