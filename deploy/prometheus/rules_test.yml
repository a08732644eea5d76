# promtool test rules rules_test.yml
rule_files: [rules.yml]
evaluation_interval: 1m

tests:
  - name: a fault fires at once, takes its severity from the agent, and ends when it is cleared
    interval: 1m
    input_series:
      - {series: 'bearingwatch_fault{sensor="pump", fault="outer_race"}', values: 0 1 1 0}
      - {series: 'bearingwatch_severity{sensor="pump", severity="warning"}', values: 0 1 0 0}
      - {series: 'bearingwatch_severity{sensor="pump", severity="critical"}', values: 0 0 1 0}
      - {series: 'bearingwatch_sensor_state{sensor="pump", state="fault"}', values: 0 1 1 0}
    alert_rule_test:
      - {alertname: BearingFault, eval_time: 0m}
      - alertname: BearingFault
        eval_time: 1m
        exp_alerts: &warning
          - exp_labels: {sensor: pump, fault: outer_race, severity: warning}
            exp_annotations: &fault
              summary: pump has a damaged outer race.
              runbook: docs/metrics.md#bearingfault
      - alertname: BearingFault
        eval_time: 2m
        exp_alerts:
          - exp_labels: {sensor: pump, fault: outer_race, severity: critical}
            exp_annotations: *fault
      - {alertname: BearingFault, eval_time: 3m}

  - name: a fault stays one alert while two agents report it, and outlasts an outage for a day
    interval: 1m
    input_series:
      - {series: 'bearingwatch_fault{instance="a", sensor="pump", fault="outer_race"}', values: 1 1 stale}
      - {series: 'bearingwatch_severity{instance="a", sensor="pump", severity="warning"}', values: 1 1 stale}
      - {series: 'bearingwatch_sensor_state{instance="a", sensor="pump", state="fault"}', values: 1 1 stale}
      - {series: 'bearingwatch_fault{instance="b", sensor="pump", fault="outer_race"}', values: _ 1 1 stale}
      - {series: 'bearingwatch_severity{instance="b", sensor="pump", severity="warning"}', values: _ 1 1 stale}
      - {series: 'bearingwatch_sensor_state{instance="b", sensor="pump", state="fault"}', values: _ 1 1 stale}
    alert_rule_test:
      - {alertname: BearingFault, eval_time: 1m, exp_alerts: *warning}
      - {alertname: BearingFault, eval_time: 23h, exp_alerts: *warning}
      - {alertname: BearingFault, eval_time: 25h}

  - name: a forgotten sensor's fault ends, but not while an agent is out of reach
    interval: 1m
    input_series:
      - {series: 'bearingwatch_fault{instance="a", sensor="pump", fault="outer_race"}', values: 1 1 stale}
      - {series: 'bearingwatch_severity{instance="a", sensor="pump", severity="warning"}', values: 1 1 stale}
      - {series: 'bearingwatch_sensor_state{instance="a", sensor="pump", state="fault"}', values: 1 1 stale}
      - {series: 'up{job="bearingwatch", instance="a"}', values: 1 1 0x8 1x20}
      - {series: 'bearingwatch_sensors_forgotten_total{instance="b"}', values: 0 0 0 1x17 2x10}
    alert_rule_test:
      - {alertname: BearingFault, eval_time: 20m, exp_alerts: *warning}
      - {alertname: BearingFault, eval_time: 21m}
      - {alertname: BearingFault, eval_time: 30m}

  - name: a fault ends if its sensor is forgotten as soon as an agent starts
    interval: 1m
    input_series:
      - {series: 'bearingwatch_fault{instance="a", sensor="pump", fault="outer_race"}', values: 1 1 stale}
      - {series: 'bearingwatch_severity{instance="a", sensor="pump", severity="warning"}', values: 1 1 stale}
      - {series: 'bearingwatch_sensor_state{instance="a", sensor="pump", state="fault"}', values: 1 1 stale}
      - {series: 'bearingwatch_sensors_forgotten_total{instance="b"}', values: _x20 1x10}
    alert_rule_test:
      - {alertname: BearingFault, eval_time: 19m, exp_alerts: *warning}
      - {alertname: BearingFault, eval_time: 20m}

  - name: a fault is one alert as its severity falls, and while two agents disagree on it
    interval: 1m
    input_series:
      - {series: 'bearingwatch_fault{instance="a", sensor="pump", fault="outer_race"}', values: 1 1 stale}
      - {series: 'bearingwatch_severity{instance="a", sensor="pump", severity="critical"}', values: 1 1 stale}
      - {series: 'bearingwatch_sensor_state{instance="a", sensor="pump", state="fault"}', values: 1 1 stale}
      - {series: 'bearingwatch_fault{instance="b", sensor="pump", fault="outer_race"}', values: _ 1 1 stale}
      - {series: 'bearingwatch_severity{instance="b", sensor="pump", severity="warning"}', values: _ 1 1 stale}
      - {series: 'bearingwatch_sensor_state{instance="b", sensor="pump", state="fault"}', values: _ 1 1 stale}
    alert_rule_test:
      - alertname: BearingFault
        eval_time: 1m
        exp_alerts:
          - exp_labels: {sensor: pump, fault: outer_race, severity: critical}
            exp_annotations: *fault
      - {alertname: BearingFault, eval_time: 2m, exp_alerts: *warning}
      - {alertname: BearingFault, eval_time: 4m, exp_alerts: *warning}

  - name: an anomaly is one alert as its severity rises and falls, and gives way to the fault once a part is named
    interval: 1m
    input_series:
      - {series: 'bearingwatch_severity{sensor="pump", severity="warning"}', values: _ 1 stale 1 1 stale}
      - {series: 'bearingwatch_severity{sensor="pump", severity="critical"}', values: _ _ 1 stale}
      - {series: 'bearingwatch_fault{sensor="pump", fault="outer_race"}', values: 0 0 0 0 1 0}
      - {series: 'bearingwatch_sensor_state{sensor="pump", state="anomalous"}', values: 0 1 1 1 0 0}
    alert_rule_test:
      - {alertname: BearingAnomaly, eval_time: 0m}
      - alertname: BearingAnomaly
        eval_time: 1m
        exp_alerts: &anomaly_warning
          - exp_labels: {sensor: pump, severity: warning}
            exp_annotations: &anomaly
              summary: pump vibrates abnormally; no part is named yet.
              runbook: docs/metrics.md#bearinganomaly
      - alertname: BearingAnomaly
        eval_time: 2m
        exp_alerts:
          - exp_labels: {sensor: pump, severity: critical}
            exp_annotations: *anomaly
      - {alertname: BearingAnomaly, eval_time: 3m, exp_alerts: *anomaly_warning}
      - {alertname: BearingAnomaly, eval_time: 4m}
      - {alertname: BearingFault, eval_time: 4m, exp_alerts: *warning}
      - {alertname: BearingAnomaly, eval_time: 5m}

  - name: an anomaly bridges a move to another agent, and outlasts an outage for a day
    interval: 1m
    input_series:
      - {series: 'bearingwatch_severity{instance="a", sensor="pump", severity="warning"}', values: 1 stale}
      - {series: 'bearingwatch_sensor_state{instance="a", sensor="pump", state="anomalous"}', values: 1 stale}
      - {series: 'bearingwatch_severity{instance="b", sensor="pump", severity="warning"}', values: _ _ 1 stale}
      - {series: 'bearingwatch_sensor_state{instance="b", sensor="pump", state="anomalous"}', values: _ _ 1 stale}
    alert_rule_test:
      - {alertname: BearingAnomaly, eval_time: 1m, exp_alerts: *anomaly_warning}
      - {alertname: BearingAnomaly, eval_time: 23h, exp_alerts: *anomaly_warning}
      - {alertname: BearingAnomaly, eval_time: 25h}

  - name: a day of doubt fires, through a stop, a change between the two states, an outage and a move; healthy ends it
    interval: 1m
    input_series:
      # This one is no longer reported after 23 hours, and is forgotten a day later.
      - {series: 'bearingwatch_sensor_state{instance="a", sensor="gone", state="unknown"}', values: 1x1380 stale}
      # Unknown for 5 hours, stopped for 5, suspect for 5, unreported for 2, suspect for 8, stopped for 30, healthy.
      - {series: 'bearingwatch_sensor_state{instance="a", sensor="pump", state="unknown"}', values: 1x299 0x599 stale}
      - {series: 'bearingwatch_sensor_state{instance="a", sensor="pump", state="stopped"}', values: 0x299 1x299 0x299 stale}
      - {series: 'bearingwatch_sensor_state{instance="a", sensor="pump", state="suspect"}', values: 0x599 1x299 stale}
      - {series: 'bearingwatch_sensor_state{instance="b", sensor="pump", state="suspect"}', values: _x1020 1x479 0x1801}
      - {series: 'bearingwatch_sensor_state{instance="b", sensor="pump", state="stopped"}', values: _x1020 0x479 1x1799 0 0}
      - {series: 'bearingwatch_sensor_state{instance="b", sensor="pump", state="healthy"}', values: _x1020 0x2279 1 1}
    alert_rule_test:
      - {alertname: BearingInDoubt, eval_time: 23h59m}
      - alertname: BearingInDoubt
        eval_time: 24h
        exp_alerts:
          - exp_labels: {sensor: gone, severity: info}
            exp_annotations:
              summary: gone has been suspect or unknown for a day.
              runbook: docs/metrics.md#bearingindoubt
          - &doubt
            exp_labels: {sensor: pump, severity: info}
            exp_annotations:
              summary: pump has been suspect or unknown for a day.
              runbook: docs/metrics.md#bearingindoubt
      - {alertname: BearingAnomaly, eval_time: 24h}
      - {alertname: BearingInDoubt, eval_time: 54h59m, exp_alerts: [*doubt]}
      - {alertname: BearingInDoubt, eval_time: 55h}

  - name: the day begins again after healthy or an alarm, and a long stop or the start after it is no day of doubt
    interval: 1m
    input_series:
      - {series: 'bearingwatch_sensor_state{instance="a", sensor="fan", state="suspect"}', values: 1x719 0 1x899}
      - {series: 'bearingwatch_sensor_state{instance="a", sensor="fan", state="healthy"}', values: 0x719 1 0x899}
      - {series: 'bearingwatch_sensor_state{instance="a", sensor="mill", state="suspect"}', values: 1x719 0 1x899}
      - {series: 'bearingwatch_sensor_state{instance="a", sensor="mill", state="anomalous"}', values: 0x719 1 0x899}
      - {series: 'bearingwatch_sensor_state{instance="a", sensor="standby", state="unknown"}', values: 1x9 0x1489 1x9 0x109}
      - {series: 'bearingwatch_sensor_state{instance="a", sensor="standby", state="stopped"}', values: 0x9 1x1489 0x119}
      - {series: 'bearingwatch_sensor_state{instance="a", sensor="standby", state="healthy"}', values: 0x1509 1x109}
    alert_rule_test:
      - {alertname: BearingInDoubt, eval_time: 24h30m}
      - {alertname: BearingInDoubt, eval_time: 25h05m}
      - {alertname: BearingInDoubt, eval_time: 26h30m}

  - name: zones C and D fire once they last, even when a machine wavers between them
    interval: 1m
    input_series:
      - {series: 'bearingwatch_iso_zone{sensor="calm", zone="B"}', values: 1x12}
      - {series: 'bearingwatch_iso_zone{sensor="starting", zone="D"}', values: 1 0x11}
      - {series: 'bearingwatch_iso_zone{sensor="mill", zone="C"}', values: 1 0 1 0 1 0 1 0 0 0 0 0}
      - {series: 'bearingwatch_iso_zone{sensor="mill", zone="D"}', values: 0 1 0 1 0 1 0 1 1 1 1 1}
    alert_rule_test:
      - {alertname: VibrationDamaging, eval_time: 3m}
      - {alertname: VibrationHigh, eval_time: 9m}
      - alertname: VibrationHigh
        eval_time: 10m
        exp_alerts:
          - exp_labels: {sensor: mill, severity: warning}
            exp_annotations:
              summary: mill vibrates too much for continuous running (ISO 20816-3 zone C or D).
              runbook: docs/metrics.md#vibrationhigh
      - alertname: VibrationDamaging
        eval_time: 9m
        exp_alerts:
          - exp_labels: {sensor: mill, severity: critical}
            exp_annotations:
              summary: mill vibrates enough to damage the machine (ISO 20816-3 zone D).
              runbook: docs/metrics.md#vibrationdamaging

  - name: a condition fires once it lasts, bridges a move to another agent, and ends
    interval: 1m
    input_series:
      - {series: 'bearingwatch_condition{instance="a", sensor="fan", condition="unbalance"}', values: 1x11 stale}
      - {series: 'bearingwatch_condition{instance="b", sensor="fan", condition="unbalance"}', values: _x14 1x5 stale}
      - {series: 'bearingwatch_condition{instance="a", sensor="starting", condition="looseness"}', values: 1x3 stale}
      - {series: 'bearingwatch_condition{instance="a", sensor="pump", condition="other"}', values: _x20 1x20}
    alert_rule_test:
      - {alertname: RoughRunning, eval_time: 9m}
      - alertname: RoughRunning
        eval_time: 10m
        exp_alerts: &unbalance
          - exp_labels: {sensor: fan, condition: unbalance, severity: warning}
            exp_annotations:
              summary: fan vibrates too much, likely from unbalance.
              runbook: docs/metrics.md#roughrunning
      - {alertname: RoughRunning, eval_time: 13m, exp_alerts: *unbalance}
      - {alertname: RoughRunning, eval_time: 19m, exp_alerts: *unbalance}
      - alertname: RoughRunning
        eval_time: 30m
        exp_alerts:
          - exp_labels: {sensor: pump, condition: other, severity: warning}
            exp_annotations:
              summary: pump vibrates too much.
              runbook: docs/metrics.md#roughrunning

  - name: silent and broken sensors fire after five minutes, and a stopped machine never
    interval: 1m
    input_series:
      - {series: 'bearingwatch_sensor_state{sensor="pump", state="silent"}', values: 1x6}
      - {series: 'bearingwatch_sensor_state{sensor="fan", state="sensor_fault"}', values: 1x6}
      - {series: 'bearingwatch_sensor_state{sensor="mill", state="stopped"}', values: 1x6}
    alert_rule_test:
      - {alertname: SensorSilent, eval_time: 4m}
      - {alertname: SensorBroken, eval_time: 4m}
      - alertname: SensorSilent
        eval_time: 5m
        exp_alerts:
          - exp_labels: {sensor: pump, severity: warning}
            exp_annotations:
              summary: pump has stopped sending.
              runbook: docs/metrics.md#sensorsilent
      - alertname: SensorBroken
        eval_time: 5m
        exp_alerts:
          - exp_labels: {sensor: fan, severity: warning}
            exp_annotations:
              summary: fan sends a signal that cannot be vibration.
              runbook: docs/metrics.md#sensorbroken

  - name: a listed sensor that no agent has heard fires after a day, though the agents restart
    interval: 1m
    input_series:
      - {series: 'bearingwatch_sensor_listed{sensor="typo", machine="p", instance="a"}', values: 1x600 stale _x3 1x900}
      - {series: 'bearingwatch_sensor_listed{sensor="pump", machine="p", instance="a"}', values: 1x1500}
      - {series: 'bearingwatch_sensor_state{sensor="pump", state="healthy", instance="b"}', values: _x480 1x1020}
    alert_rule_test:
      - {alertname: SensorNeverSeen, eval_time: 23h}
      - alertname: SensorNeverSeen
        eval_time: 24h30m
        exp_alerts:
          - exp_labels: {sensor: typo, severity: warning}
            exp_annotations:
              summary: typo is on the asset list, but has never sent a frame.
              runbook: docs/metrics.md#sensorneverseen

  - name: an agent that stays down fires, as does having none to scrape, but not a restart
    interval: 1m
    input_series:
      - {series: 'up{job="bearingwatch", instance="a"}', values: 1 0 0 0 stale}
      - {series: 'up{job="bearingwatch", instance="b"}', values: 1 1 0 1 stale}
    alert_rule_test:
      - alertname: AgentDown
        eval_time: 3m
        exp_alerts:
          - exp_labels: {job: bearingwatch, instance: a, severity: critical}
            exp_annotations:
              summary: a is out of reach.
              runbook: docs/metrics.md#agentdown
      - alertname: AgentDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {job: bearingwatch, severity: critical}
            exp_annotations:
              summary: Every agent is out of reach.
              runbook: docs/metrics.md#agentdown

  - name: an agent that stays unready fires, but not one that is starting
    interval: 1m
    input_series:
      - {series: 'bearingwatch_ready{instance="a"}', values: 0x6}
      - {series: 'bearingwatch_ready{instance="b"}', values: 0 0 1x4}
    alert_rule_test:
      - alertname: AgentNotReady
        eval_time: 5m
        exp_alerts:
          - exp_labels: {instance: a, severity: critical}
            exp_annotations:
              summary: a is running, but is not working through its frames.
              runbook: docs/metrics.md#agentnotready

  - name: a slow or stuck agent lags, while a busy or idle one does not
    interval: 1m
    input_series:
      - {series: 'bearingwatch_consumer_lag_frames{instance="slow", partition="0"}', values: 400x15}
      - {series: 'bearingwatch_consumer_lag_frames{instance="slow", partition="1"}', values: 400x15}
      - {series: 'bearingwatch_frames_total{instance="slow"}', values: 0+600x15}
      - {series: 'bearingwatch_consumer_lag_frames{instance="stuck", partition="2"}', values: 3x15}
      - {series: 'bearingwatch_frames_total{instance="stuck"}', values: 90x15}
      - {series: 'bearingwatch_consumer_lag_frames{instance="busy", partition="3"}', values: 5000x15}
      - {series: 'bearingwatch_frames_total{instance="busy"}', values: 0+120000x15}
      - {series: 'bearingwatch_consumer_lag_frames{instance="idle", partition="4"}', values: 0x15}
      - {series: 'bearingwatch_frames_total{instance="idle"}', values: 90x15}
    alert_rule_test:
      - {alertname: AgentLagging, eval_time: 9m}
      - alertname: AgentLagging
        eval_time: 15m
        exp_alerts:
          - exp_labels: {instance: slow, severity: warning}
            exp_annotations:
              summary: slow is more than a minute behind its sensors.
              runbook: docs/metrics.md#agentlagging
          - exp_labels: {instance: stuck, severity: warning}
            exp_annotations:
              summary: stuck is more than a minute behind its sensors.
              runbook: docs/metrics.md#agentlagging

  - name: one rejected frame fires for half an hour
    interval: 1m
    input_series:
      - {series: 'bearingwatch_frames_rejected_total{instance="a", reason="not_json"}', values: 0 0 1x40}
      - {series: 'bearingwatch_frames_rejected_total{instance="a", reason="empty"}', values: 7x42}
    alert_rule_test:
      - alertname: FramesRejected
        eval_time: 2m
        exp_alerts:
          - exp_labels: {reason: not_json, severity: warning}
            exp_annotations:
              summary: "Frames are being rejected: not_json."
              runbook: docs/metrics.md#framesrejected
      - {alertname: FramesRejected, eval_time: 35m}

  - name: lost frames and unreadable checkpoints fire
    interval: 1m
    input_series:
      - {series: 'bearingwatch_frames_expired_total{instance="a"}', values: 0 0 500}
      - {series: 'bearingwatch_checkpoint_unreadable{instance="a", sensor="pump"}', values: _ _ 1}
      - {series: 'bearingwatch_checkpoint_unreadable{instance="a", sensor="fan"}', values: _ _ 1}
    alert_rule_test:
      - {alertname: FramesExpired, eval_time: 1m}
      - alertname: FramesExpired
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Kafka deleted frames before any agent had read them.
              runbook: docs/metrics.md#framesexpired
      - alertname: CheckpointUnreadable
        eval_time: 2m
        exp_alerts:
          - exp_labels: {instance: a, severity: warning}
            exp_annotations:
              summary: a cannot read what is stored for 2 of its sensors.
              runbook: docs/metrics.md#checkpointunreadable

  - name: a damaged bearing is one alert with its reason and a link, and outlasts an outage
    interval: 1m
    input_series:
      - series: 'bearingwatch_machine_damage{instance="a:9847", machine="Pump \"7\"", sensor="de", fault="outer_race", severity="warning"}'
        values: _ 1 1 stale
      - series: 'bearingwatch_machine_reason_info{instance="a:9847", machine="Pump \"7\"", sensor="de", reason="It came there first."}'
        values: _ 1 1 stale
      - {series: 'bearingwatch_machine_state{instance="a:9847", machine="Pump \"7\"", state="fault"}', values: 0 1 1 stale}
      - {series: 'bearingwatch_machine_holding{instance="a:9847", machine="Pump \"7\""}', values: 1 stale}
    alert_rule_test:
      - {alertname: MachineBearingDamaged, eval_time: 0m}
      - alertname: MachineHolding
        eval_time: 0m
        exp_alerts:
          - exp_labels: {machine: 'Pump "7"', severity: none}
            exp_annotations: {summary: 'Pump "7" keeps back its sensors'' alerts.', runbook: docs/metrics.md#machineholding}
      - alertname: MachineBearingDamaged
        eval_time: 1m
        exp_alerts:
          - exp_labels: &damaged {machine: 'Pump "7"', sensor: de, fault: outer_race, severity: warning}
            exp_annotations:
              summary: 'Pump "7": the bearing at de has a damaged outer race.'
              reason: It came there first.
              link: http://a:9847/?machine=Pump+%227%22
              runbook: docs/metrics.md#machinebearingdamaged
      - {alertname: MachineAlarm, eval_time: 1m}
      - {alertname: MachineHolding, eval_time: 3m}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="MachineBearingDamaged"})', eval_time: 23h, exp_samples: [{value: 1}]}
      - {expr: 'count(ALERTS{alertname="MachineBearingDamaged"})', eval_time: 25h}

  - name: a machine that is no longer judged stops inhibiting its sensors, whose alerts carry its name
    interval: 1m
    external_labels: {status_page: "https://bearings.example.com"}
    input_series:
      - {series: 'bearingwatch_machine_unplaced{machine="fan", severity="warning"}', values: 1 1 stale}
      - {series: 'bearingwatch_machine_reason_info{machine="fan", reason="Nothing shows which."}', values: 1 1 stale}
      - {series: 'bearingwatch_machine_state{machine="fan", state="fault"}', values: 1 1 stale}
      - {series: 'bearingwatch_fault{machine="fan", sensor="pump", fault="outer_race"}', values: 1x20}
      - {series: 'bearingwatch_severity{machine="fan", sensor="pump", severity="warning"}', values: 1x20}
      - {series: 'bearingwatch_sensor_state{machine="fan", sensor="pump", state="fault"}', values: 1x20}
    alert_rule_test:
      - alertname: MachineAlarm
        eval_time: 1m
        exp_alerts:
          - exp_labels: {machine: fan, severity: warning}
            exp_annotations:
              summary: fan has an alarm that cannot be put down to one bearing.
              reason: Nothing shows which.
              link: https://bearings.example.com/?machine=fan
              runbook: docs/metrics.md#machinealarm
      - {alertname: MachineAlarm, eval_time: 15m}
      - {alertname: MachineHolding, eval_time: 15m}
      - alertname: BearingFault
        eval_time: 15m
        exp_alerts:
          - exp_labels: {machine: fan, sensor: pump, fault: outer_race, severity: warning}
            exp_annotations: *fault
