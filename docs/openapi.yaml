openapi: 3.1.0
info:
  title: fleetlens
  version: "1"
  description: >
    Times are RFC 3339 in UTC, ids are strings, ratios run from 0 to 1, and units are in the name. What is unknown is
    null. Later releases may add fields and enum values. A parameter that a route does not know is a 400.
    A viewer who may see only their own jobs still sees every node, its load, its faults and the scheduler's reason
    for its state, and the queue's totals. Another user's job is a 404, and is left out of every other answer.
    While a server with --prometheus cannot read it, jobs/{id}, nodes, nodes/{key}, overview, storage and fabric answer
    from the ledger, with the reason percent-encoded in the header x-fleetlens-series-error; series, charts, import and
    scaling/activity answer 503.
security: [{ token: [] }, {}]
paths:
  /api/v1/write:
    post:
      summary: Prometheus remote write 1.0. A 204 means that the samples are stored; its x-fleetlens-wants header tells our agent to send only signals.
      description: With --prometheus the samples are only forwarded, and without a remote_write target that is a 503.
      security: [{ token: [] }]
      requestBody: { content: { application/x-protobuf: {} } }
      responses:
        "204": { description: Stored }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/import:
    post:
      summary: Adds finished runs and clues, with the admin token. A batch is all or nothing, and sending it again changes nothing.
      description: At most 10,000 items, with 200,000 nodes in all. Send a job's attempts together.
      security: [{ token: [] }]
      requestBody:
        content:
          application/json:
            schema:
              properties:
                zone_assumed: { type: boolean, description: The runs' times were read in a zone that nobody named }
                runs:
                  type: array
                  items:
                    required: [job_id, state, end]
                    properties:
                      job_id: { type: string, description: "The raw id, or one like 4_1 where that is unknown" }
                      display_id: &string { type: string }
                      cluster: *string
                      sluid: *string
                      name: *string
                      user: *string
                      account: *string
                      partition: *string
                      qos: *string
                      state: *string
                      exit_code: &integer { type: integer }
                      signal: *integer
                      submit: &moment { type: string, format: date-time }
                      start: *moment
                      end: *moment
                      time_limit_seconds: *integer
                      cpus: *integer
                      memory_bytes: *integer
                      gpus: *integer
                      node_count: *integer
                      nodes: { type: string, description: A hostlist. Present exactly when start is }
                clues:
                  type: array
                  items:
                    required: [kind, time, witness]
                    properties:
                      kind: { enum: [bound, seen, described, terminated, termination_failed, suspended, resumed, launch_failed, job_woke, job_started, job_ended, job_seen] }
                      witness: { enum: [agent, hyperpod_api, hyperpod_config, slurm, log_file, log_stream, cloudtrail, scale_journal, kubernetes] }
                      time: *moment
                      until: *moment
                      node: *string
                      instance_id: *string
                      job_id: *string
                      display_id: *string
                      address: *string
                      instance_type: *string
                      zone: *string
                      market: { enum: [on_demand, spot] }
                      text: *string
                      place: *string
                      line: *integer
                      utc_offset_seconds: *integer
                      zone_assumed: { type: boolean }
      responses:
        "200":
          description: What the batch changed
          content:
            application/json:
              schema:
                properties:
                  runs:
                    properties:
                      added: *integer
                      updated: *integer
                      unchanged: *integer
                      shifted: { type: integer, description: "Left out, as the ledger has them at another zone's times" }
                  clues: { properties: { added: *integer, unchanged: *integer } }
                  cluster: { type: [string, "null"] }
                  zone_hints:
                    description: For an empty batch, the head node's offsets from UTC that the ledger's logs revealed
                    type: array
                    items: { properties: { time: *moment, utc_offset_seconds: *integer } }
                  other_clusters: { type: array, items: { properties: { name: *string, runs: *integer, left_out: { type: boolean } } } }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/jobs:
    get:
      summary: Runs, filtered and sorted. Lists are separated by commas, or repeated.
      parameters:
        - &user { name: user, in: query, schema: { type: string } }
        - &account { name: account, in: query, schema: { type: string } }
        - &partition { name: partition, in: query, schema: { type: string } }
        - &state { name: state, in: query, schema: { type: string } }
        - &node { name: node, in: query, schema: { type: string }, description: A hostlist }
        - &name { name: name, in: query, schema: { type: string }, description: "Part of the job's name, in either case" }
        - &finding { name: finding, in: query, schema: { type: string }, description: "Kinds of finding about runs, or any" }
        - &since { name: since, in: query, schema: { $ref: "#/components/schemas/Moment" } }
        - &until { name: until, in: query, schema: { $ref: "#/components/schemas/Moment" } }
        - &sort
          name: sort
          in: query
          schema: { enum: [start, end, submit, id, elapsed, cpu, memory, gpus, gpu, coverage], default: start }
        - &order { name: order, in: query, schema: { enum: [asc, desc], default: desc } }
        - { name: count, in: query, schema: { type: boolean, default: false }, description: Work out the total }
        - { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 1000, default: 50 } }
        - { name: cursor, in: query, schema: { type: string } }
      responses:
        "200":
          description: One page
          content:
            application/json:
              schema:
                properties:
                  items:
                    type: array
                    items:
                      allOf: [{ $ref: "#/components/schemas/ListedRun" }]
                      properties:
                        verdicts: { $ref: "#/components/schemas/Troubles", description: "Those of the run's report: its own findings, and its nodes' that struck it" }
                  next_cursor: &text { type: [string, "null"] }
                  total: { type: [integer, "null"], description: "On all pages, if count is true" }
                  scheduler: &scheduler { $ref: "#/components/schemas/Scheduler" }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/jobs.csv:
    get:
      summary: All the runs of a listing, as a file for spreadsheets. Over 100,000 is a 400.
      description: Text that a spreadsheet would take for a formula has an apostrophe before it. What is unknown is empty.
      parameters: [*user, *account, *partition, *state, *node, *name, *finding, *since, *until, *sort, *order]
      responses:
        "200": { description: The runs under a row of names, content: { text/csv: {} } }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/jobs/{id}:
    get:
      summary: The runs of a job, or of a whole array or heterogeneous job, oldest first.
      description: The figures of a run that has been going for over 12 hours may be up to 6 minutes old.
      parameters:
        - { name: id, in: path, required: true, schema: { type: string }, description: "17, 4_1 or 5+1; on Kubernetes NAMESPACE%2FNAME, a name or a UID, also of a pod" }
        - { name: timelines, in: query, schema: { type: boolean, default: true }, description: "If false, the devices' timelines are empty" }
      responses:
        "200":
          description: At most the 1,000 newest
          content:
            application/json:
              schema:
                properties:
                  runs: { type: array, items: { $ref: "#/components/schemas/Run" } }
                  older_runs_omitted: { type: integer }
                  scheduler: *scheduler
        default: { $ref: "#/components/responses/Error" }
  /api/v1/nodes:
    get:
      summary: All nodes, on one page.
      parameters:
        - { name: partition, in: query, schema: { type: string } }
        - { name: state, in: query, schema: { type: string }, description: Base states or flags }
      responses:
        "200":
          description: In natural order
          content:
            application/json:
              schema:
                properties:
                  items: { type: array, items: { $ref: "#/components/schemas/ListedNode" } }
                  next_cursor: *text
                  scheduler: *scheduler
        default: { $ref: "#/components/responses/Error" }
  /api/v1/nodes/{key}:
    get:
      summary: One node, by name, address, instance id or device UUID.
      parameters: [{ name: key, in: path, required: true, schema: { type: string } }]
      responses:
        "200":
          description: The node
          content: { application/json: { schema: { $ref: "#/components/schemas/Node" } } }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/trace/{key}:
    get:
      summary: Which job ran on which instance. A 404 says what was searched.
      parameters:
        - { name: key, in: path, required: true, schema: { type: string }, description: "A job id, instance id, node name, address or device UUID" }
        - { name: since, in: query, schema: { $ref: "#/components/schemas/Moment" } }
        - { name: until, in: query, schema: { $ref: "#/components/schemas/Moment" } }
        - { name: metrics, in: query, schema: { type: boolean }, description: Fetch figures from CloudWatch }
      responses:
        "200":
          description: At most the 10,000 newest links, oldest first
          content:
            application/json:
              schema:
                properties:
                  key: { type: string }
                  key_kind: { enum: [job, instance, node, address, device] }
                  links: { type: array, items: { $ref: "#/components/schemas/Link" } }
                  older_links_omitted: { type: boolean }
                  launch_failures: &failures { type: array, items: { $ref: "#/components/schemas/LaunchFailure" } }
                  searched: { type: array, items: { type: string } }
                  unread_lines: { type: integer, description: "Where the command read logs itself: those that looked relevant and could not be read" }
                  cloudwatch: { $ref: "#/components/schemas/CloudWatch", description: "Where the command read logs itself: of an instance with no link" }
                  cloudwatch_error: *text
        default: { $ref: "#/components/responses/Error" }
  /api/v1/series:
    get:
      summary: Stored samples in buckets, at most 200,000. An empty bucket is absent. Counters are not turned into rates.
      parameters:
        - { name: node, in: query, required: true, schema: { type: string }, description: A hostlist }
        - { name: signal, in: query, schema: { type: string }, description: Names like device_utilization; all by default }
        - { name: job, in: query, schema: { type: string }, description: Limits the signals about jobs }
        - { name: from, in: query, schema: { $ref: "#/components/schemas/Moment" }, description: An hour before to }
        - { name: to, in: query, schema: { $ref: "#/components/schemas/Moment" }, description: Now }
        - { name: step, in: query, schema: { type: string, default: 1m } }
      responses:
        "200":
          description: The series
          content:
            application/json:
              schema:
                properties:
                  next_cursor: *text
                  items:
                    type: array
                    items:
                      properties:
                        signal: { type: string }
                        node: { type: string }
                        subject: { type: [string, "null"], description: A job id or a device's id }
                        details: { type: array, items: { type: string } }
                        buckets:
                          type: array
                          items:
                            properties:
                              time: &time { type: [string, "null"], format: date-time }
                              count: &count { type: [integer, "null"] }
                              min: &number { type: [number, "null"] }
                              max: *number
                              sum: *number
                              first: *number
                              last: *number
        default: { $ref: "#/components/responses/Error" }
  /api/v1/overview:
    get:
      summary: Every node and accelerator as it is now. Nodes that are neither listed nor lately heard from are left out.
      responses:
        "200":
          description: In natural order
          content:
            application/json:
              schema:
                properties:
                  time: *moment
                  cluster: *text
                  totals:
                    properties:
                      nodes: *integer
                      reporting: { type: [integer, "null"], description: Null while Prometheus cannot be read }
                      accelerators: *integer
                      accelerators_allocated: *count
                      utilization: { type: [number, "null"], description: The mean of the accelerators that report }
                      power_watts: *number
                  nodes:
                    type: array
                    items:
                      properties:
                        name: *string
                        state: *text
                        condition:
                          description: The state in one word, as the cluster's charts count it
                          enum: [allocated, mixed, idle, drained, down, powered_down, other, null]
                        reason: *text
                        partitions: &strings { type: array, items: *string }
                        instance_id: *text
                        instance_type: *text
                        reporting: { type: [boolean, "null"] }
                        last_seen: *time
                        ongoing: { $ref: "#/components/schemas/Troubles" }
                        jobs: &jobs
                          description: Those that run on it
                          type: array
                          items: { properties: { display_id: *string, name: *string, user: *text } }
                        cpu_utilization: *number
                        memory_used_bytes: *number
                        memory_total_bytes: *number
                        devices:
                          description: Columns with one entry for each accelerator, in the driver's order, silent ones included.
                          properties:
                            index: { type: array, items: *count }
                            job: { type: array, items: *text, description: "The display_id of the job that holds it, where that is certain" }
                            severity: { type: array, items: *text, description: Of its gravest ongoing finding }
                            utilization: &means { type: array, items: *number }
                            temperature_celsius: *means
                            power_watts: *means
                            power_limit_watts: *means
                            memory_used_bytes: *means
                            memory_total_bytes: *means
                  scheduler: *scheduler
        default: { $ref: "#/components/responses/Error" }
  /api/v1/storage:
    get:
      summary: File systems, and each reporting node's traffic to storage, as they are now; FSx for Lustre also over time.
      parameters:
        - { name: from, in: query, schema: { $ref: "#/components/schemas/Moment" }, description: "Of the FSx history; 24 hours before to" }
        - { name: to, in: query, schema: { $ref: "#/components/schemas/Moment" }, description: Now }
      responses:
        "200":
          description: The fullest file system first, and nodes in natural order
          content:
            application/json:
              schema:
                properties:
                  time: *moment
                  filesystems:
                    description: Those that can be written. One that is shared is listed once. Of the nodes' own, the fullest 100 are.
                    type: array
                    items:
                      properties:
                        mount_point: *string
                        type: *text
                        shared: { type: boolean }
                        node: { type: [string, "null"], description: Null if it is shared }
                        node_count: { type: integer, description: Those that have it mounted }
                        size_bytes: *number
                        available_bytes: *number
                        used: *number
                        inodes_used: *number
                  filesystems_omitted: *integer
                  fsx: { type: array, items: { $ref: "#/components/schemas/Fsx" }, description: "Those of --fsx, by id" }
                  nodes:
                    type: array
                    items:
                      properties:
                        name: *string
                        jobs: *jobs
                        disk_read_bytes_per_second: *number
                        disk_written_bytes_per_second: *number
                        lustre_read_bytes_per_second: *number
                        lustre_written_bytes_per_second: *number
        default: { $ref: "#/components/responses/Error" }
  /api/v1/fabric:
    get:
      summary: Each reporting node's traffic on EFA or InfiniBand and on the ordinary network, as it is now.
      responses:
        "200":
          description: In natural order
          content:
            application/json:
              schema:
                properties:
                  time: *moment
                  nodes:
                    type: array
                    items:
                      properties:
                        name: *string
                        jobs: *jobs
                        fabric_received_bytes_per_second: *number
                        fabric_sent_bytes_per_second: *number
                        fabric_errors_per_second: *number
                        network_received_bytes_per_second: *number
                        network_sent_bytes_per_second: *number
        default: { $ref: "#/components/responses/Error" }
  /api/v1/charts/cluster:
    get:
      summary: The queue, the nodes' states, and the sums of all nodes' load. They are kept by the minute for 400 days.
      parameters:
        - { name: from, in: query, schema: { $ref: "#/components/schemas/Moment" }, description: 24 hours before to }
        - { name: to, in: query, schema: { $ref: "#/components/schemas/Moment" }, description: Now }
        - &points
          name: points
          in: query
          schema: { type: integer, minimum: 1, maximum: 1000, default: 300 }
          description: About the most steps that are wanted
      responses:
        "200":
          description: The charts
          content:
            application/json:
              schema:
                allOf: [{ $ref: "#/components/schemas/Grid" }]
                properties:
                  lines:
                    allOf: [{ $ref: "#/components/schemas/TrafficLines" }]
                    properties:
                      jobs_running: *means
                      jobs_pending: *means
                      gpus_allocated: *means
                      gpus_idle: *means
                      gpus_unavailable: *means
                      gpus_pending: *means
                      nodes_allocated: *means
                      nodes_mixed: *means
                      nodes_idle: *means
                      nodes_drained: *means
                      nodes_down: *means
                      nodes_powered_down: *means
                      nodes_other: *means
                      nodes_reporting: *means
                      accelerator_utilization: *means
                      accelerator_power_watts: *means
                      fabric_errors_per_second: *means
        default: { $ref: "#/components/responses/Error" }
  /api/v1/charts/runs/{id}:
    get:
      summary: A run's charts and its accelerators over time.
      description: >
        Without from and to, they are the whole run from its stored timeline, which is quick at any size. With either,
        they are that part of the run from the series, or from the timeline where the series have expired. A run that
        has not started is a 404.
      parameters:
        - { name: id, in: path, required: true, schema: { type: string }, description: "The run's id, not the job's" }
        - { name: from, in: query, schema: { $ref: "#/components/schemas/Moment" } }
        - { name: to, in: query, schema: { $ref: "#/components/schemas/Moment" } }
        - *points
      responses:
        "200":
          description: The charts
          content:
            application/json:
              schema:
                allOf: [{ $ref: "#/components/schemas/Grid" }]
                properties:
                  source: { enum: [timeline, series] }
                  lines:
                    allOf: [{ $ref: "#/components/schemas/TrafficLines" }]
                    properties:
                      cpu_cores: *means
                      memory_bytes: { type: array, items: *number, description: The most on any one node }
                  devices: &device_lines { type: array, items: { $ref: "#/components/schemas/DeviceLines" } }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/charts/nodes/{key}:
    get:
      summary: A node's charts, with the runs and findings of that time. For an instance's id, only while it was the node.
      parameters:
        - { name: key, in: path, required: true, schema: { type: string }, description: "A name, address, instance id or device UUID" }
        - { name: from, in: query, schema: { $ref: "#/components/schemas/Moment" }, description: "24 hours before to, or the instance's start if that is later" }
        - { name: to, in: query, schema: { $ref: "#/components/schemas/Moment" }, description: "Now, or when one that is gone was last seen" }
        - *points
      responses:
        "200":
          description: The charts
          content:
            application/json:
              schema:
                allOf: [{ $ref: "#/components/schemas/Grid" }]
                properties:
                  node: *string
                  instance:
                    description: The one that the key names
                    type: [object, "null"]
                    properties: { instance_id: *string, instance_type: *text, first_seen: *moment, last_seen: *moment, gone: { type: boolean } }
                  lines:
                    allOf: [{ $ref: "#/components/schemas/TrafficLines" }]
                    properties:
                      cpu_cores: *means
                      memory_bytes: *means
                      memory_total_bytes: *means
                      fabric_errors_per_second: *means
                  devices: *device_lines
                  runs: { type: array, items: { $ref: "#/components/schemas/ListedRun" }, description: "The latest 500, latest first" }
                  older_runs_omitted: { type: boolean }
                  findings: { type: array, items: { $ref: "#/components/schemas/Finding" }, description: "The node's own" }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/search:
    get:
      summary: Jobs, users, nodes, instances, addresses and devices that are the text or start with it, and jobs by name.
      parameters: [{ name: q, in: query, required: true, schema: { type: string, maxLength: 200 } }]
      responses:
        "200":
          description: Exact matches first, and at most 8 of a kind
          content:
            application/json:
              schema:
                properties:
                  items:
                    type: array
                    items:
                      properties:
                        kind: { enum: [job, user, node, instance, address, device] }
                        text: { type: string, description: "What was found: an id, a name or an address" }
                        key: { type: string, description: "What to ask for: a job's id, a user's name, or else a key for /nodes and /charts/nodes" }
                        detail: { type: [string, "null"], description: For people }
                        exact: { type: boolean }
                  next_cursor: { type: "null" }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/waste:
    get:
      summary: The paid hours of a period by class of use. Lists are separated by commas, or repeated.
      parameters:
        - { name: since, in: query, schema: { $ref: "#/components/schemas/Moment" }, description: By default 7 days before until }
        - { name: until, in: query, schema: { $ref: "#/components/schemas/Moment" } }
        - { name: by, in: query, schema: { enum: [user, account, partition, instance_type, node, day], default: user } }
        - { name: timezone, in: query, schema: { type: string, default: UTC }, description: "For days, like Asia/Tokyo or +09:00" }
        - { name: user, in: query, schema: { type: string } }
        - { name: account, in: query, schema: { type: string } }
        - { name: partition, in: query, schema: { type: string } }
        - { name: instance_type, in: query, schema: { type: string } }
        - { name: node, in: query, schema: { type: string }, description: A hostlist }
        - { name: top, in: query, schema: { type: integer, minimum: 1, maximum: 1000, default: 10 }, description: Worst jobs for each unit }
      responses:
        "200":
          description: All the groups
          content:
            application/json:
              schema:
                properties:
                  from: { type: string, format: date-time, description: "With to, the part of the period that is covered" }
                  to: *moment
                  complete: { type: boolean, description: False while imports or late samples of the period are being worked in }
                  by: *string
                  timezone: *string
                  currency: *text
                  unpriced_types: { type: array, items: *text, description: Null stands for nodes of unknown type }
                  totals: { type: array, items: { $ref: "#/components/schemas/Waste" }, description: One for each unit that has hours }
                  worst_jobs:
                    type: array
                    items:
                      allOf: [{ $ref: "#/components/schemas/Waste" }]
                      properties:
                        job_id: *string
                        display_id: *string
                        attempt: *integer
                        name: *text
                        user: *text
                        account: *text
                        partition: *text
                        state: *text
                        start: *time
                        end: *time
                  items:
                    description: By unit; then days in order, and other groups most wasteful first.
                    type: array
                    items:
                      allOf: [{ $ref: "#/components/schemas/Waste" }]
                      properties: { key: *text }
                  next_cursor: { type: "null" }
                  scheduler: *scheduler
        default: { $ref: "#/components/responses/Error" }
  /api/v1/alerts:
    get:
      summary: Alerts that fire, and the state of their targets.
      parameters:
        - name: resolved_since
          in: query
          schema: { $ref: "#/components/schemas/Moment" }
          description: Adds those that ended since then. They are kept for 30 days.
        - { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 1000, default: 1000 } }
        - { name: cursor, in: query, schema: { type: string } }
      responses:
        "200":
          description: One page, newest first
          content:
            application/json:
              schema:
                properties:
                  items: { type: array, items: { $ref: "#/components/schemas/Alert" } }
                  next_cursor: *text
                  last_evaluation: *time
                  targets: { type: array, items: { $ref: "#/components/schemas/AlertTarget" } }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/alerts/silences:
    get:
      summary: The silences in force, on one page.
      responses:
        "200":
          description: The first to end first
          content:
            application/json:
              schema:
                properties:
                  items: { type: array, items: { $ref: "#/components/schemas/Silence" } }
                  next_cursor: *text
        default: { $ref: "#/components/responses/Error" }
  /api/v1/alerts/silence:
    post:
      summary: Starts a silence, in place of any with the same key. It needs the admin token. An unknown key is a 404.
      security: [{ token: [] }]
      requestBody:
        content:
          application/json:
            schema:
              required: [key, duration_seconds]
              properties:
                key: { type: string, description: "A job id, node, instance id, kind or alert id" }
                duration_seconds: { type: number, minimum: 1, maximum: 31536000 }
                author: { type: string, maxLength: 500 }
                comment: { type: string, maxLength: 500 }
      responses: &silence
        "200":
          description: The silence
          content: { application/json: { schema: { $ref: "#/components/schemas/Silence" } } }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/alerts/unsilence:
    post:
      summary: Lifts a silence. It needs the admin token.
      security: [{ token: [] }]
      requestBody:
        content: { application/json: { schema: { required: [key], properties: { key: { type: string } } } } }
      responses: *silence
  /api/v1/scaling:
    get:
      summary: What the scaling policy last saw and advised, and the history in the scale journal.
      responses:
        "200":
          description: With the policy off, there are no groups
          content:
            application/json:
              schema:
                properties:
                  mode: { enum: ["off", advise, act] }
                  cluster: *text
                  cluster_status: *text
                  checked: *time
                  error: *text
                  breaker:
                    properties:
                      tripped: { type: boolean }
                      since: *time
                      removals_last_hour: *integer
                      max_removals_per_hour: *integer
                  groups:
                    type: array
                    items:
                      properties:
                        name: *string
                        role: { enum: [controller, login, worker, null] }
                        instance_type: *text
                        current: *count
                        target: *count
                        status: *text
                        min: *count
                        max: *count
                        advice:
                          type: [object, "null"]
                          description: Null for a group that the policy leaves alone
                          properties:
                            action: { enum: [shrink, grow, none] }
                            count: *integer
                            why: *string
                            command: *text
                            saving_per_hour: *number
                            currency: *text
                            remove:
                              type: array
                              items: { properties: { node: *text, instance_id: *string, why: *string } }
                            keep:
                              type: array
                              items: { properties: { node: *text, instance_id: *string, guard: *string, why: *string } }
                  history:
                    description: The newest 200, newest first
                    type: array
                    items:
                      properties:
                        operation: *string
                        time: *moment
                        actor: *string
                        action: { enum: [down, delete-group, up, add-group, replace, reboot, trip-breaker, reset-breaker] }
                        group: *text
                        node: *text
                        instance_id: *text
                        outcome: { enum: [removed, kept, pending, done, failed] }
                        why: *text
        default: { $ref: "#/components/responses/Error" }
  /api/v1/scaling/activity:
    get:
      summary: What each node's accelerators are doing, as far as it can veto the node's removal. On one page.
      responses:
        "200":
          description: By node name
          content:
            application/json:
              schema:
                properties:
                  items:
                    type: array
                    items:
                      properties:
                        node: *string
                        instance_id: *text
                        utilization: { type: [number, "null"], description: Of its busiest device now }
                        peak_utilization: { type: [number, "null"], description: The same in the last 5 minutes }
                        stray_process: { type: boolean }
                        silent: { type: boolean, description: It has had accelerator readings and has none now }
                        faulty: { type: boolean }
                  next_cursor: *text
        default: { $ref: "#/components/responses/Error" }
  /api/v1/prices:
    get:
      summary: The on-demand prices in use, on one page.
      responses:
        "200":
          description: By instance type
          content:
            application/json:
              schema:
                properties:
                  items: { type: array, items: { properties: { instance_type: *string, hourly_price: *number } } }
                  next_cursor: *text
                  currency: *text
        default: { $ref: "#/components/responses/Error" }
  /api/v1/discovery:
    get:
      summary: The nodes that are up, as targets for Prometheus's http_sd.
      parameters:
        - { name: port, in: query, schema: { type: integer, minimum: 1, maximum: 65535, default: 9470 }, description: Of each target }
        - { name: partition, in: query, schema: *string, description: "Only nodes in one of these, between commas" }
        - { name: group, in: query, schema: *string, description: "Only nodes in one of these, between commas" }
      responses:
        "200":
          description: One item for each node
          content:
            application/json:
              schema:
                type: array
                items:
                  properties:
                    targets: { type: array, items: *string, description: "As host:port" }
                    labels:
                      description: One that is unknown is left out. Several partitions are joined by commas.
                      type: object
                      required: [node]
                      propertyNames: { enum: [node, cluster, instance_id, instance_type, group, partition] }
                      additionalProperties: *string
        default: { $ref: "#/components/responses/Error" }
  /api/v1/status:
    get:
      summary: The server's release, its view of the scheduler, and what became of the samples since it started.
      responses:
        "200":
          description: The status
          content:
            application/json:
              schema:
                properties:
                  version: { type: string }
                  host: { type: string, description: The short name of the server's machine }
                  data_folder: { type: string, description: Where its data is on that machine }
                  cluster: *text
                  scheduler: *scheduler
                  samples: { additionalProperties: { type: integer } }
                  clocks:
                    description: For each agent that pushed in the last 6 minutes, its clock less the server's. Where it did not tell its time, its newest stamp stands in.
                    type: array
                    items: { properties: { node: *string, ahead_seconds: { type: number } } }
                  sources:
                    description: Those in use of logs, hyperpod_config, hyperpod_api, prices, pricing_api, cloudwatch and fsx.
                    type: array
                    items: { properties: { name: { type: string }, last_success: *time, error: *text } }
                  checks:
                    description: Each source, store and output, in use or not, for people.
                    type: array
                    items:
                      properties:
                        name: *string
                        role: { enum: [source, store, output] }
                        state: { enum: [ok, failing, waiting, "off"], description: Waiting is set up and not yet tried; off is not set up }
                        last_success: *time
                        detail: { type: [string, "null"], description: "What it does, or what went wrong" }
                        advice: { type: [string, "null"], description: What to do unless it is ok }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/session:
    get:
      summary: Who the caller is. One with no credential, or a bad one, gets nulls and not an error.
      security: []
      responses:
        "200": &session
          description: The caller
          content:
            application/json:
              schema:
                required: [user, role, login, own_jobs_only, time]
                properties:
                  user: { type: [string, "null"], description: "Null for a token, and for someone anonymous" }
                  role: { enum: [viewer, admin, null], description: Null if the caller may not read }
                  login: { type: boolean, description: Whether the server has users with passwords }
                  own_jobs_only: { type: boolean }
                  time: { type: string, format: date-time, description: "The server's clock" }
                  refusal: { type: string, description: Only if the request has a credential that is refused }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/login:
    post:
      summary: Opens a session, whose cookie is in the reply. A 401 is a wrong credential, and a 429 has Retry-After.
      security: []
      requestBody:
        content:
          application/json:
            schema:
              description: A user and a password, or else a viewer's or an admin's token.
              properties: { user: { type: string }, password: { type: string }, token: { type: string } }
      responses:
        "200": *session
        default: { $ref: "#/components/responses/Error" }
  /api/v1/logout:
    post:
      summary: Ends the session of the request's cookie, if it has one.
      security: []
      responses:
        "200": { description: Ended, content: { application/json: { schema: { type: object } } } }
        default: { $ref: "#/components/responses/Error" }
  /metrics:
    get:
      summary: The server's own metrics. They name users, so a viewer who may see only their own jobs gets a 403.
      responses: { "200": { description: Prometheus's text format } }
  /healthz:
    get: &alive
      summary: The server listens only once its data is open, so to be alive is to be ready.
      security: []
      responses: { "200": { description: ok } }
  /readyz:
    get: *alive
components:
  securitySchemes:
    token: { type: http, scheme: bearer, description: "A session's cookie, a MUNGE credential or a trusted proxy's header may stand in for one, as docs/access.md says" }
  responses:
    Error:
      description: 400 bad input, 401 no known token, 403 the wrong role, 404 not found, 413, 415, 500, or 503 try again.
      content: { application/json: { schema: { properties: { error: { type: string } } } } }
  schemas:
    Moment: { type: string, description: "RFC 3339, a date or time in the server's zone, now, or an age like 2h" }
    Grid:
      description: >
        Entry i of a line is the mean over the step that starts at from + i × step_seconds. A gap is null, and a line
        that was not measured at all is empty.
      properties: { from: *moment, to: *moment, step_seconds: { type: number }, steps: *integer }
    Fsx:
      description: An FSx for Lustre file system, from CloudWatch. Each figure is of its latest minute, and null if that is stale.
      properties:
        file_system_id: *string
        time: { type: [string, "null"], description: The end of the last minute that is known }
        error: { type: [string, "null"], description: Of the last poll }
        read_bytes_per_second: *number
        written_bytes_per_second: *number
        read_operations_per_second: *number
        write_operations_per_second: *number
        metadata_operations_per_second: *number
        free_bytes: *number
        fullest_target_free_bytes: *number
        client_connections: *number
        history:
          description: It reaches back 7 days.
          allOf: [{ $ref: "#/components/schemas/Grid" }]
          properties:
            lines:
              properties:
                read_bytes_per_second: *means
                written_bytes_per_second: *means
                read_operations_per_second: *means
                write_operations_per_second: *means
                metadata_operations_per_second: *means
                free_bytes: *means
                fullest_target_free_bytes: *means
                client_connections: *means
    TrafficLines:
      properties:
        disk_read_bytes_per_second: *means
        disk_written_bytes_per_second: *means
        lustre_read_bytes_per_second: *means
        lustre_written_bytes_per_second: *means
        network_received_bytes_per_second: *means
        network_sent_bytes_per_second: *means
        fabric_received_bytes_per_second: *means
        fabric_sent_bytes_per_second: *means
    DeviceLines:
      properties:
        node: *string
        uuid: { type: [string, "null"], description: Null for one that a run held and that cannot be told }
        index: *count
        model: *text
        memory_total_bytes: *number
        utilization: *means
        memory_bytes: *means
        power_watts: *means
        temperature_celsius: *means
    Troubles:
      description: Kinds of finding, each once and the gravest first, and the severity of that one.
      properties: { severity: *text, kinds: *strings }
    Alert:
      properties:
        id: { type: string, description: Like alert-17 }
        state: { enum: [firing, silenced, resolved, escalated] }
        kind: *string
        severity: { enum: [info, warning, critical] }
        job_id: { type: [string, "null"], description: "The job that it is about, or the one job that a node's fault struck" }
        display_id: *text
        job_name: *text
        user: *text
        node: { type: [string, "null"], description: Null unless it was on one node when it fired }
        instance_id: *text
        place: { type: [string, "null"], description: "Its nodes and devices, for people" }
        jobs_struck: { type: array, items: *string }
        start: *moment
        end: *time
        silenced_until: *time
        message: *string
        advice: *string
        command: { type: string, description: What to run next }
    AlertTarget:
      properties:
        name: *string
        kind: { enum: [alertmanager, webhook, heartbeat] }
        min_severity: { enum: [info, warning, critical, null] }
        last_success: *time
        error: *text
        waiting: { type: integer, description: Alerts that it has failed to take so far }
        rejected: { type: integer, description: Requests that it refused for good since the server started }
        dropped: { type: integer, description: Resolved alerts that its full queue dropped since then }
    Silence:
      properties:
        key: *string
        scope: { enum: [alert, kind, job, node, instance] }
        start: *moment
        end: *moment
        author: { type: [string, "null"], description: As the client stated it }
        comment: *text
        alerts: { type: array, items: *string, description: The ids of the firing alerts that it covers }
    Scheduler:
      properties:
        found: { type: boolean }
        kind: { enum: [slurm, kubernetes] }
        current: { type: boolean, description: The last poll succeeded }
        simulated: { type: boolean, description: "It is the demo, whose every answer also has the header x-fleetlens-simulated" }
        last_success: *time
        error: *text
    ListedRun:
      properties:
        id: { type: string, description: "The run's, and opaque" }
        cluster: *text
        job_id: { type: string, description: "The raw id, or the UID of the workload's owner" }
        display_id: { type: string, examples: ["17", "4_1", "4_[2-9]", "5+1", "research/train"] }
        attempt: { type: integer, minimum: 1 }
        kind: { type: [string, "null"], description: "Of a Kubernetes workload, like Deployment" }
        name: { type: string }
        user: *text
        account: *text
        partition: *text
        qos: *text
        state: { type: string, description: "Slurm's word, or UNKNOWN for a job that vanished" }
        state_current: { type: boolean, description: False while the scheduler cannot confirm an unfinished run's state }
        reason: *text
        exit_code: *count
        signal: *count
        submit: *time
        start: *time
        end: *time
        end_estimated: { type: boolean }
        wait_seconds: *number
        elapsed_seconds: { type: [number, "null"], description: Without suspended_seconds }
        suspended_seconds: *number
        time_limit_seconds: *number
        node_count: *count
        node_list: *text
        coverage: *number
        cpu: { properties: { count: *count, efficiency: *number } }
        memory: { properties: { peak_bytes: *number, total_requested_bytes: *number } }
        accelerators: { properties: { count: *count, utilization: *number } }
    Run:
      allOf: [{ $ref: "#/components/schemas/ListedRun" }]
      properties:
        outcome: { type: [string, "null"], description: "Why it ended, for people" }
        time_limit_used: *number
        cpu:
          properties:
            seconds: *number
            coverage: *number
            scope: &scope { enum: [job, node, shared_node, null] }
        memory:
          properties:
            requested_bytes: { type: [number, "null"], description: On the node of the peak }
            efficiency: *number
            oom_kills: *count
            coverage: *number
            scope: *scope
        accelerators:
          properties:
            memory_peak_bytes: *number
            energy_joules: *number
            coverage: *number
            devices:
              type: array
              items:
                allOf: [{ $ref: "#/components/schemas/Device" }]
                properties:
                  node: { type: string }
                  attribution: { enum: [scheduler, whole_node, process, unknown] }
                  share: *number
                  coverage: *number
                  utilization_peak: *number
                  memory_mean_bytes: *number
                  memory_peak_bytes: *number
                  power_mean_watts: *number
                  power_peak_watts: *number
                  energy_joules: *number
                  temperature_peak_celsius: *number
                  timeline:
                    properties:
                      utilization: *means
                      memory_bytes: *means
                      power_watts: *means
        disk:
          properties:
            read_bytes: *number
            written_bytes: *number
            read_bytes_per_second: *number
            written_bytes_per_second: *number
            read_iops: *number
            write_iops: *number
            iops: *number
            coverage: *number
            scope: *scope
        network: &traffic
          properties:
            received_bytes: *number
            sent_bytes: *number
            received_bytes_per_second: *number
            sent_bytes_per_second: *number
            coverage: *number
            scope: *scope
        fabric: *traffic
        lustre:
          properties:
            read_bytes: *number
            written_bytes: *number
            read_bytes_per_second: *number
            written_bytes_per_second: *number
            coverage: *number
            scope: *scope
        nodes:
          type: array
          items:
            properties:
              name: { type: string }
              instance_id: *text
              instance_type: *text
              coverage: *number
              released: { type: [string, "null"], format: date-time, description: When the run went on without it }
        instances:
          description: One for each node and instance, so two for a node that was replaced during the run.
          type: array
          items:
            properties:
              node: { type: string }
              instance_id: *text
              instance_type: *text
              zone: *text
              market: &market { enum: [on_demand, spot, null] }
              start: *time
              end: *time
              share: { type: [number, "null"], description: Of the node }
              hourly_price: *number
              cost: *number
              spot_at_on_demand_price: { type: boolean }
              cloudwatch: { $ref: "#/components/schemas/CloudWatch" }
        cloudwatch_error: *text
        cost:
          properties:
            amount: { type: [number, "null"], description: Null unless every instance has a cost }
            priced_amount: { type: [number, "null"], description: Of those that have }
            currency: *text
            spot_at_on_demand_price: { type: boolean }
            missing: { type: [string, "null"], description: Why there is no amount }
        right_size:
          description: For each node. What was not measured well enough is null.
          type: [object, "null"]
          properties:
            sbatch_flags: { type: array, items: { type: string } }
            pod_requests: { type: array, items: { type: string }, description: "In their place on Kubernetes, like memory=12Gi" }
            ask_for_more: { type: array, items: { type: string }, description: What the run ran out of }
            doubt: { type: [string, "null"], description: "With no saving, what rules out a cheaper type and may not be needed" }
            cpus: *count
            memory_bytes: *count
            accelerators: *count
            time_limit_seconds: *number
            instance_type: *text
            hourly_price: *number
            cost: *number
            saving: *number
            notes: { type: array, items: { type: string } }
        launch_failures: *failures
        pod_count: *count
        pods:
          description: The 1,000 latest that have been on a node, oldest first. Empty for Slurm.
          type: array
          items:
            properties:
              name: *string
              uid: *string
              node: *string
              state: *string
              reason: *text
              exit_code: *count
              oom_kills: { type: integer }
              start: *time
              end: *time
              cpus: { type: number, description: "As requested, and so are the next two" }
              memory_bytes: *number
              accelerators: *number
        findings:
          description: Its own, and those of its nodes that struck it. Gravest first.
          type: array
          items: { $ref: "#/components/schemas/Finding" }
        hardware_involved: { type: [boolean, "null"], description: For a run that failed; false only if its accelerators were reported sound }
        timeline:
          description: The mean in each step from the run's start. A gap is null, and what was never measured is empty.
          type: [object, "null"]
          properties:
            step_seconds: *number
            cpu_cores: *means
            memory_bytes: *means
            disk_read_bytes_per_second: *means
            disk_written_bytes_per_second: *means
            network_received_bytes_per_second: *means
            network_sent_bytes_per_second: *means
            fabric_received_bytes_per_second: *means
            fabric_sent_bytes_per_second: *means
            lustre_read_bytes_per_second: *means
            lustre_written_bytes_per_second: *means
    Device:
      properties:
        kind: { enum: [gpu, mig_instance, neuroncore, null] }
        uuid: { type: [string, "null"], description: "With /N after it for MIG instance N; like neuroncore7 for a NeuronCore" }
        index: { type: [integer, "null"], description: The driver's }
        minor: *count
        slurm_index: *count
        model: *text
        utilization: *number
        memory_total_bytes: *number
    Link:
      properties:
        job_id: { type: [string, "null"], description: Null where no job is known to have run on the instance }
        display_id: *text
        attempt: { type: [integer, "null"], description: Null where only logs tell of the job }
        node: { type: string }
        instance_id: *text
        start: *time
        end: *time
        end_estimated: { type: boolean }
        instance_type: *text
        zone: *text
        market: *market
        addresses: { type: array, items: { type: string } }
        instance_start: { type: [string, "null"], format: date-time, description: From when the node was this instance }
        instance_end: *time
        instance_end_estimated: { type: boolean }
        cloudwatch: { $ref: "#/components/schemas/CloudWatch" }
        evidence: &evidence
          type: array
          items:
            properties:
              source: { enum: [agent, hyperpod_api, hyperpod_config, slurm, log_file, log_stream, cloudtrail, scale_journal, kubernetes] }
              place: { type: [string, "null"], description: "The file, log stream, API call or agent" }
              line: *count
              says: { enum: [bound, seen, described, terminated, suspended, launch_failed, job_woke, job_started, job_ended, job_seen] }
              time: *time
              until: *time
              text: *text
    Finding:
      properties:
        id: { type: string }
        kind:
          enum: [idle_accelerator, underused_accelerator, hung, straggler, input_bound, out_of_memory, oversized_request, throttled,
                 hardware_fault, node_silent, node_down, scheduler_unreachable, output_failing, wrong_clock, filesystem_full, stray_process,
                 series_unreachable]
        severity: { enum: [info, warning, critical] }
        node: *text
        instance_id: *text
        device: { type: [string, "null"], description: As a device's uuid }
        device_index: *count
        topic: { type: [string, "null"], description: "Tells findings of one kind apart, like xid 79 or a mount point" }
        start: *time
        end: { type: [string, "null"], format: date-time, description: Null while it goes on }
        message: { type: string }
        advice: { type: string }
        figures: { additionalProperties: *number }
    Waste:
      description: The six classes sum to paid. Wasted is underused, idle, unallocated and broken.
      properties:
        unit: { enum: [accelerator, core, node] }
        paid: &hours
          properties:
            hours: { type: number }
            cost: { type: [number, "null"], description: Of the hours that have a price; null if none has }
            unpriced_hours: { type: number }
        wasted: *hours
        useful: *hours
        underused: *hours
        idle: *hours
        unallocated: *hours
        broken: *hours
        unmeasured: *hours
        spot_at_on_demand_price: { type: boolean }
    LaunchFailure:
      properties: { time: *time, job_id: *text, node: *text, message: { type: string }, evidence: *evidence }
    CloudWatch:
      description: The whole instance's figures for the time of the link.
      type: [object, "null"]
      properties:
        source: { type: string }
        period_seconds: *number
        coverage: *number
        cpu_utilization: *number
        cpu_utilization_peak: *number
        network_received_bytes: *number
        network_sent_bytes: *number
        ebs_read_bytes: *number
        ebs_written_bytes: *number
        ebs_operations: *number
        local_read_bytes: *number
        local_written_bytes: *number
    ListedNode:
      properties:
        name: { type: string }
        state: { type: [string, "null"], description: "Like IDLE+DRAIN; UNKNOWN while the scheduler cannot be read; null if it does not list it" }
        schedulable: { type: [boolean, "null"] }
        reason: *text
        partitions: { type: array, items: { type: string } }
        instance_id: *text
        instance_type: *text
        reporting: { type: [boolean, "null"], description: It has sent samples within three of its intervals; null while Prometheus cannot be read }
        last_seen: *time
        ongoing: { $ref: "#/components/schemas/Troubles", description: The node's own ongoing findings }
        cpu: { properties: { count: *count, allocated: *count, busy_cores: *number } }
        memory:
          properties: { schedulable_bytes: *number, allocated_bytes: *number, total_bytes: *number, used_bytes: *number }
        accelerators:
          properties:
            count: *count
            allocated: *count
            utilization: *number
            peak_utilization: { type: [number, "null"], description: The highest reading of any one device in the last 5 minutes }
    Node:
      allOf: [{ $ref: "#/components/schemas/ListedNode" }]
      properties:
        accelerators:
          properties:
            devices:
              type: array
              items:
                allOf: [{ $ref: "#/components/schemas/Device" }]
                properties:
                  last_seen: *time
                  memory_used_bytes: *number
                  power_watts: *number
                  temperature_celsius: *number
        findings:
          description: The ongoing ones, and then the latest 20 of the last 7 days.
          type: array
          items: { $ref: "#/components/schemas/Finding" }
        faults:
          description: The hardware faults of all time of its instance and of each of its GPUs, under whatever name.
          type: array
          items:
            properties:
              instance_id: *text
              device: *text
              incidents: { type: integer }
              last: *time
              topics: { type: array, items: { type: string } }
              nodes: { type: array, items: { type: string } }
        instances:
          description: Latest first; one for each boot, or with no boot_id for an instance that no agent saw.
          type: array
          items:
            properties:
              instance_id: *text
              instance_type: *text
              boot_id: *text
              addresses: { type: array, items: { type: string } }
              first_seen: *time
              last_seen: *time
        runs: { type: array, items: { $ref: "#/components/schemas/ListedRun" } }
        scheduler: *scheduler
