## Configuration for assay. Remove the "# " before a key to set it; the values are examples.
## A flag comes first, then its ASSAY_ variable, then the project's .assay.yaml, then the user's
## file. Lists add up. In a project's file, most keys take effect only after "assay trust", and
## again after each edit. Secrets belong in the environment or with "assay login", never here.
version: 1

## The model

# provider: anthropic          # openai, anthropic, gemini, ollama or lmstudio
# model: claude-sonnet-5-5
# base_url: http://localhost:8080 # another server; OpenAI-style ones end in /v1
# responses_api: true          # that server speaks OpenAI's Responses API, not Chat Completions
# api_key_env: MY_GATEWAY_KEY  # the name of the variable that holds the key
# context_window: 200000       # in tokens
# temperature: 0.2
# max_tokens: 8000             # for one reply
# effort: medium               # how hard the model thinks: low, medium or high
# no_stream: true              # ask for each reply in one piece
# no_tools: true               # for a model that cannot call tools

## More models. Each takes the keys from provider to context_window, and a role also temperature,
## max_tokens and effort. One that names no other provider is on the main model's server.

# roles:                       # contract_writer, planner, coder, tester or reviewer
#   reviewer: {model: claude-haiku-4-5}
# escalation:                  # makes the last repair
#   model: claude-opus-5-5
# fallback:                    # takes over while a service is down or out of credit
#   provider: ollama
#   model: qwen3-coder
# prices:                      # US dollars for a million tokens, by the model's name
#   my-model: {input: 3, cached: 0.3, cache_write: 3.75, output: 15}

## The run

# auto: true                   # run the plan without asking
# mode: normal                 # in its place: plan only plans, normal asks about each effect too
# pipeline: quick              # no planner and no reviewer; or default
# keep_contract: true          # add the tests written from the task to the project, if they pass
# max_turns: 60                # replies for one step
# budget_tokens: 2000000       # input plus output
# budget_usd: 2
# timeout: 30m
# repairs: 2                   # tries to mend what the verdict objects to
# candidates: 3                # changes made at once, of which the best is applied
# candidate_model: [one, other]
# first_verified: true
# agent: claude -p             # another agent does the work
# agent_env: [ANTHROPIC_API_KEY]
# agent_dir: [/home/me/.claude]
# skip_roles: [reviewer]       # contract_writer, planner or reviewer
# log_level: info              # debug, info, warn or error; to stderr, unless there is a file
# log_file: /var/log/assay.jsonl

## Exceptions to the mode: allow, ask or deny a write, a command or a tool. The strictest counts.

# rules:
#   - {action: allow, kind: command, pattern: go test *}
#   - {action: deny, kind: write, pattern: migrations/**}

## Commands write only to the project and to caches, and cannot read the usual credential files.

# sandbox:
#   deny_network: [work, check] # or setup
#   writable: [~/.cache/my-tool]
#   readable: [~/datasets]     # the home folder is hidden, apart from toolchains
#   hidden: [/srv/customers]
#   max_memory_mb: 8000        # of one command; by default three quarters of the machine's
#   max_processes: 2048        # of one command
#   off: false                 # true runs commands with all your rights

## The verdict

# require: tested              # for exit status 0: verified, no_regression, tested or unverified
# superseded: [test_old_rate]  # tests that a change may rewrite or remove
# accept:                      # must pass with the change
#   - go vet ./...
# setup:                       # prepare the project for its checks
#   - go generate ./...
# suites:                      # in place of the test suites that assay would find
#   - {dir: server, command: go test -race ./...}
# no_secrets_guard: true       # let a change add keys and tokens
# affected: true               # test only what the change can affect
# check_timeout: 10m           # for each run of a check
# time_limit: 30m              # for a whole verdict
# max_sabotage: 200            # faults that are put into the code to see whether a test notices

## Commands see only the variables that toolchains need. NAME passes one on, NAME=value sets one.

# env:
#   setup: [NPM_TOKEN]
#   work: [DATABASE_URL]
#   check: [DATABASE_URL, TZ=UTC]

## The index and the knowledge base

# no_retrieval: true           # give the model no retrieved code, search or known errors
# no_cache: true               # store no index: read the whole project for each answer
# views: {limit: 20, tokens: 2000, depth: 3} # the defaults of search, map and the like
# knowledge: [docs/adr]        # more folders of Markdown; a relative one is in the project
# embeddings:                  # adds similarity of meaning to search
#   provider: ollama
#   model: nomic-embed-text

## More tools for the model. "assay mcp add" writes a server's entry.

# mcp:
#   servers:
#     - name: db
#       command: db-server     # or a url
#       args: [app.db]
#       allow: [query]         # the fence: this, or read_only: true
# web:
#   enabled: true              # web_fetch, and with search_url web_search
#   search_url: http://127.0.0.1:8888/search # a SearXNG instance
#   allow_private: [127.0.0.1:8888] # all other private addresses are refused

## More kinds of step, each a program that speaks JSON on stdin and stdout

# plugins:
#   - name: bump
#     description: Raises the project's version.
#     schema: {type: object, properties: {part: {enum: [major, minor, patch]}}, required: [part]}
#     command: python3 tools/bump.py
#     timeout: 1m

## The size of project past which no snapshot is taken

# snapshot_max_files: 500000
# snapshot_max_mib: 4096
