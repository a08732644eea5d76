# Each alert has an entry in docs/metrics.md, and a test in rules_test.yml.
# Sensors' alerts drop `instance`, so that a sensor that moves to another agent keeps its alert.
groups:
  - name: bearingwatch-sensors
    rules:
      # One severity for each sensor, though two agents may report it for a moment as it moves.
      - record: sensor:bearingwatch_severity:worst
        expr: |
          max by (sensor, machine, severity) (
            bearingwatch_severity{severity="critical"} == 1 or on (sensor) bearingwatch_severity == 1
          )

      # A sensor has just been forgotten, and every agent is at work: so whichever sensor none reports is gone for good.
      - record: bearingwatch:forgetting
        expr: |
          count(
            increase(bearingwatch_sensors_forgotten_total[5m]) > 0
            or (bearingwatch_sensors_forgotten_total > 0 unless bearingwatch_sensors_forgotten_total offset 5m)
          )
          unless on () (up{job="bearingwatch"} == 0 or bearingwatch_ready == 0)

      # When each open fault was last reported. It is held for a day while no agent reports its sensor,
      # so that an outage is not announced as a repair.
      - record: sensor:bearingwatch_fault:seen_timestamp_seconds
        expr: |
          max by (sensor, machine, fault) (bearingwatch_fault == 1)
            * on (sensor) group_left (severity) sensor:bearingwatch_severity:worst * time()
          or
          (
            sensor:bearingwatch_fault:seen_timestamp_seconds > time() - 86400
            unless on (sensor) bearingwatch_sensor_state unless on () bearingwatch:forgetting
          )

      # Likewise an alarm without a part. `keep_firing_for` would hold the old severity beside the new one.
      - record: sensor:bearingwatch_anomaly:seen_timestamp_seconds
        expr: |
          (sensor:bearingwatch_severity:worst unless on (sensor) bearingwatch_fault == 1) * time()
          or
          (
            sensor:bearingwatch_anomaly:seen_timestamp_seconds > time() - 86400
            unless on (sensor) bearingwatch_sensor_state unless on () bearingwatch:forgetting
          )

      # Likewise a machine's alarms, but not while its sensors are reported without it: they would stay inhibited.
      - record: machine:bearingwatch_alarm:seen_timestamp_seconds
        expr: |
          max by (machine, sensor, fault, severity) (bearingwatch_machine_damage or bearingwatch_machine_unplaced) * time()
          or
          (
            machine:bearingwatch_alarm:seen_timestamp_seconds > time() - 86400
            unless on (machine) bearingwatch_machine_state
            unless on (machine) (bearingwatch_sensor_state offset 10m unless on (machine) bearingwatch_machine_state offset 10m)
            unless on () bearingwatch:forgetting
          )

      # The link goes to the agent as Prometheus knows it, unless the external label `status_page` gives an address.
      - alert: MachineBearingDamaged
        expr: machine:bearingwatch_alarm:seen_timestamp_seconds{sensor!=""}
        annotations:
          summary: >-
            {{ $labels.machine }}: the bearing at {{ $labels.sensor }}
            {{ with $labels.fault }}has a damaged {{ . | reReplaceAll "_" " " }}{{ else }}shows damage{{ end }}.
          reason: &reason >-
            {{ with printf "bearingwatch_machine_reason_info{machine=%q,sensor=%q}" $labels.machine $labels.sensor | query
            }}{{ . | first | label "reason" }}{{ end }}
          link: &link >-
            {{ with $externalLabels.status_page }}{{ . }}{{ else }}http://{{
            with printf "bearingwatch_machine_state{machine=%q}" $labels.machine | query }}{{ . | first | label "instance" }}{{
            end }}{{ end }}/?machine={{ $labels.machine | urlquery }}
          runbook: docs/metrics.md#machinebearingdamaged

      - alert: MachineAlarm
        expr: machine:bearingwatch_alarm:seen_timestamp_seconds{sensor=""}
        annotations:
          summary: "{{ $labels.machine }} has an alarm that cannot be put down to one bearing."
          reason: *reason
          link: *link
          runbook: docs/metrics.md#machinealarm

      # Sent to nobody. It also outlasts the alerts above, since another agent's sensors may be scraped a little later.
      - alert: MachineHolding
        expr: |
          max by (machine) (max_over_time(bearingwatch_machine_holding[1m]))
          or
          (
            max by (machine) (max_over_time(machine:bearingwatch_alarm:seen_timestamp_seconds[1m]))
            unless on (machine) machine:bearingwatch_alarm:seen_timestamp_seconds
          )
        labels: {severity: none}
        annotations:
          summary: "{{ $labels.machine }} keeps back its sensors' alerts."
          runbook: docs/metrics.md#machineholding

      # The agent has already waited for the evidence to persist, hence no `for`.
      - alert: BearingFault
        expr: sensor:bearingwatch_fault:seen_timestamp_seconds
        annotations:
          summary: '{{ $labels.sensor }} has a damaged {{ $labels.fault | reReplaceAll "_" " " }}.'
          runbook: docs/metrics.md#bearingfault

      # Unlike the state `anomalous`, it stays open while the machine is stopped.
      - alert: BearingAnomaly
        expr: sensor:bearingwatch_anomaly:seen_timestamp_seconds
        annotations:
          summary: "{{ $labels.sensor }} vibrates abnormally; no part is named yet."
          runbook: docs/metrics.md#bearinganomaly

      # A doubt opens with `suspect` or `unknown`, and only `healthy` or an alarm settles it. This is when an open one's
      # sensor was last reported, held for a day as a fault is.
      - record: sensor:bearingwatch_doubt:seen_timestamp_seconds
        expr: |
          max by (sensor) (bearingwatch_sensor_state{state=~"suspect|unknown"} == 1) * time()
          or
          (
            max by (sensor) (bearingwatch_sensor_state{state=~"stopped|silent|sensor_fault"} == 1) * time()
            and sensor:bearingwatch_doubt:seen_timestamp_seconds
          )
          or
          (
            sensor:bearingwatch_doubt:seen_timestamp_seconds > time() - 86400
            unless on (sensor) bearingwatch_sensor_state unless on () bearingwatch:forgetting
          )

      - record: sensor:bearingwatch_doubt:first_timestamp_seconds
        expr: |
          (sensor:bearingwatch_doubt:first_timestamp_seconds and sensor:bearingwatch_doubt:seen_timestamp_seconds)
          or sensor:bearingwatch_doubt:seen_timestamp_seconds

      # This stands still while the machine does, so that a long stop alone raises nothing.
      - record: sensor:bearingwatch_doubt:last_timestamp_seconds
        expr: |
          max by (sensor) (bearingwatch_sensor_state{state=~"suspect|unknown"} == 1) * time()
          or
          (sensor:bearingwatch_doubt:last_timestamp_seconds and sensor:bearingwatch_doubt:seen_timestamp_seconds)

      # A day in all. Its last hour gives a machine that starts after a long stop the time to be judged.
      - alert: BearingInDoubt
        expr: |
          sensor:bearingwatch_doubt:last_timestamp_seconds - sensor:bearingwatch_doubt:first_timestamp_seconds >= 23 * 3600
        for: 1h
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.sensor }} has been suspect or unknown for a day."
          runbook: docs/metrics.md#bearingindoubt

      # The agent reports a zone only once it has lasted for several looks, so one bump in an hourly burst raises
      # nothing. `for` adds time for a machine in a continuous stream to pass through a resonance as it starts.
      - alert: VibrationHigh
        expr: max by (sensor, machine) (bearingwatch_iso_zone{zone=~"C|D"}) == 1
        for: 10m
        keep_firing_for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.sensor }} vibrates too much for continuous running (ISO 20816-3 zone C or D)."
          runbook: docs/metrics.md#vibrationhigh

      - alert: VibrationDamaging
        expr: max by (sensor, machine) (bearingwatch_iso_zone{zone="D"}) == 1
        for: 2m
        keep_firing_for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.sensor }} vibrates enough to damage the machine (ISO 20816-3 zone D)."
          runbook: docs/metrics.md#vibrationdamaging

      # It needs no `iso_class`. `keep_firing_for` bridges a move to another agent.
      - alert: RoughRunning
        expr: max by (sensor, machine, condition) (bearingwatch_condition) == 1
        for: 10m
        keep_firing_for: 5m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.sensor }} vibrates too much{{ if ne $labels.condition "other" }}, likely from {{ $labels.condition }}{{ end }}.'
          runbook: docs/metrics.md#roughrunning

      - alert: SensorSilent
        expr: max by (sensor) (bearingwatch_sensor_state{state="silent"}) == 1
        for: 5m
        keep_firing_for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.sensor }} has stopped sending."
          runbook: docs/metrics.md#sensorsilent

      # A day is three of the rarest bursts. The look back bridges a restart of the agents.
      - alert: SensorNeverSeen
        expr: max by (sensor) (max_over_time(bearingwatch_sensor_listed[10m])) unless on (sensor) bearingwatch_sensor_state
        for: 1d
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.sensor }} is on the asset list, but has never sent a frame."
          runbook: docs/metrics.md#sensorneverseen

      - alert: SensorBroken
        expr: max by (sensor) (bearingwatch_sensor_state{state="sensor_fault"}) == 1
        for: 5m
        keep_firing_for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.sensor }} sends a signal that cannot be vibration."
          runbook: docs/metrics.md#sensorbroken

  - name: bearingwatch-agents
    rules:
      - alert: AgentDown
        expr: up{job="bearingwatch"} == 0 or absent(up{job="bearingwatch"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: '{{ or $labels.instance "Every agent" }} is out of reach.'
          runbook: docs/metrics.md#agentdown

      - alert: AgentNotReady
        expr: bearingwatch_ready == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} is running, but is not working through its frames."
          runbook: docs/metrics.md#agentnotready

      # Frames differ in length, so the lag is judged by the time that it would take to work off.
      - alert: AgentLagging
        expr: sum without (partition) (bearingwatch_consumer_lag_frames) / rate(bearingwatch_frames_total[5m]) > 60
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is more than a minute behind its sensors."
          runbook: docs/metrics.md#agentlagging

      # Any at all: a sensor that sends one bad burst every few hours is not being watched.
      - alert: FramesRejected
        expr: sum by (reason) (increase(bearingwatch_frames_rejected_total[30m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "Frames are being rejected: {{ $labels.reason }}."
          runbook: docs/metrics.md#framesrejected

      - alert: FramesExpired
        expr: sum(increase(bearingwatch_frames_expired_total[30m])) > 0
        labels: {severity: warning}
        annotations:
          summary: Kafka deleted frames before any agent had read them.
          runbook: docs/metrics.md#framesexpired

      - alert: CheckpointUnreadable
        expr: count by (instance) (bearingwatch_checkpoint_unreadable)
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot read what is stored for {{ $value }} of its sensors."
          runbook: docs/metrics.md#checkpointunreadable
