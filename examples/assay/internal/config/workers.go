package config

// Workers says who does the work, and how often.
type Workers struct {
	Pipeline     string `yaml:"pipeline" one_of:"default quick"`
	KeepContract bool   `yaml:"keep_contract"`

	Candidates     int      `yaml:"candidates"`
	CandidateModel []string `yaml:"candidate_model"` // names on the main model's server
	FirstVerified  bool     `yaml:"first_verified"`

	Agent    string   `yaml:"agent"`
	AgentEnv []string `yaml:"agent_env"`
	AgentDir []string `yaml:"agent_dir"`
}

// NeedsModel reports whether a run calls a model itself. Beside an external agent it does only if one is named.
func (c *Config) NeedsModel() bool { return c.Agent == "" || c.Provider != "" || c.BaseURL != "" }
