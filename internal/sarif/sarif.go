// Package sarif writes a report in the Static Analysis Results Interchange Format, version 2.1.0.
package sarif

import (
	"cmp"
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"github.com/assay/assay/internal/secret"
	"github.com/assay/assay/verify"
)

type log struct {
	Version string `json:"version"`
	Runs    []run  `json:"runs"`
}

type run struct {
	Tool struct {
		Driver struct {
			Name  string `json:"name"`
			Rules []rule `json:"rules,omitempty"`
		} `json:"driver"`
	} `json:"tool"`
	Invocations []invocation `json:"invocations"`
	Results     []result     `json:"results"`
	Properties  properties   `json:"properties"`
}

type rule struct {
	ID string `json:"id"`
}

type invocation struct {
	ExecutionSuccessful bool `json:"executionSuccessful"`
}

type properties struct {
	Verdict    verify.Verdict `json:"verdict"`
	Tested     bool           `json:"tested"`
	Gaps       []verify.Gap   `json:"gaps"`
	Reason     string         `json:"reason"`
	NotChecked []string       `json:"notChecked"`
}

type result struct {
	RuleID  string `json:"ruleId"`
	Level   string `json:"level"`
	Message struct {
		Text string `json:"text"`
	} `json:"message"`
	Locations []location `json:"locations,omitempty"`
}

type location struct {
	Physical struct {
		Artifact struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region struct {
			StartLine int `json:"startLine"`
		} `json:"region,omitzero"`
	} `json:"physicalLocation"`
}

// Log returns one run with a result for each finding, without what looks like a credential.
func Log(report *verify.Report, complete bool) string {
	report = secret.Redacted(secret.Redactor{}, report)
	only := run{
		Invocations: []invocation{{complete}}, Results: []result{},
		Properties: properties{Verdict: report.Verdict, Tested: report.Tested, Gaps: report.Gaps, Reason: report.Reason, NotChecked: append([]string{}, report.NotChecked...)},
	}
	driver := &only.Tool.Driver
	driver.Name = "assay"
	for _, finding := range report.Findings {
		found := resultOf(finding)
		only.Results = append(only.Results, found)
		if !slices.Contains(driver.Rules, rule{found.RuleID}) {
			driver.Rules = append(driver.Rules, rule{found.RuleID})
		}
	}
	text, _ := json.MarshalIndent(log{Version: "2.1.0", Runs: []run{only}}, "", "  ") // these types can always be encoded
	return string(text) + "\n"
}

func resultOf(finding verify.Finding) result {
	found := result{RuleID: cmp.Or(finding.By, "verify"), Level: "warning"}
	// In a message, square brackets would make a link and braces a placeholder.
	found.Message.Text = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "{", "{{", "}", "}}").Replace(finding.Message)
	if finding.Path != "" {
		var at location
		at.Physical.Artifact.URI = (&url.URL{Path: finding.Path}).String()
		at.Physical.Region.StartLine = finding.Line
		found.Locations = []location{at}
	}
	return found
}
