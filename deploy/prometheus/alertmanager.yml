route:
  receiver: operators
  group_by: [alertname]
  group_wait: 30s
  repeat_interval: 4h
  routes:
    - receiver: nobody
      matchers: ['severity = "none"']
    # Worth a look, not a page: one list for the whole fleet, at most once a day.
    - receiver: backlog
      matchers: ['severity = "info"']
      group_interval: 24h
      repeat_interval: 96h
    # One message for what a machine's sensors have in common. The wait lets the machine's alert arrive and inhibit theirs.
    - receiver: maintenance
      matchers: ['machine != ""']
      group_by: [alertname, machine]
      group_wait: 1m
      repeat_interval: 24h
      routes:
        - matchers: ['alertname = "MachineBearingDamaged"']
          group_by: [alertname, machine, sensor]
          group_wait: 30s
    - receiver: maintenance
      matchers: ['sensor != ""']
      group_by: [alertname, sensor]
      repeat_interval: 24h # a damaged bearing runs for weeks
      routes:
        # A gateway that fails silences all of its sensors: one message, not hundreds.
        - matchers: ['alertname = "SensorSilent"']
          group_by: [alertname]

inhibit_rules:
  - source_matchers: ['alertname =~ "MachineBearingDamaged|MachineAlarm|MachineHolding"']
    target_matchers: ['alertname =~ "BearingFault|BearingAnomaly"']
    equal: [machine]
  # A worn bearing is loud too, and that is no second thing to mend.
  - source_matchers: ['alertname =~ "BearingFault|BearingAnomaly"']
    target_matchers: ['alertname = "RoughRunning"', 'condition =~ "friction|other"']
    equal: [sensor]
  - source_matchers: ['alertname = "BearingFault"']
    target_matchers: ['alertname = "BearingAnomaly"']
    equal: [sensor]
  - source_matchers: ['alertname =~ "VibrationDamaging|RoughRunning"']
    target_matchers: ['alertname = "VibrationHigh"']
    equal: [sensor]
  - source_matchers: ['alertname = "AgentNotReady"']
    target_matchers: ['alertname = "AgentLagging"']
    equal: [instance]

# Until these say where to send, alerts show only on Alertmanager's own page. For example:
#   webhook_configs:
#     - url: https://maintenance.example.com/alerts
receivers:
  - name: maintenance
  - name: operators
  - name: backlog # a mailbox or a ticket queue, never a pager
  - name: nobody # leave it empty
