# For "promtool test rules". Each check lists all that fires at a time, so it also shows that nothing else does.
rule_files: [../../../monitoring/alerts.yml]
evaluation_interval: 1m
tests:
  - name: A quick failover raises nothing, and the missing instance a warning
    interval: 1m
    input_series:
      - {series: 'up{job="troika",instance="a"}', values: 1 1 0x20}
      - {series: 'up{job="troika",instance="b"}', values: 1x22}
      - {series: 'up{job="other",instance="x"}', values: 0x22}
      - {series: 'troika_active{job="troika",qmgr="QM1",instance="a"}', values: 1 1 stale}
      - {series: 'troika_active{job="troika",qmgr="QM1",instance="b"}', values: 0 0 0 1x19}
      - {series: 'troika_ha_quorum{job="troika",qmgr="QM1",instance="a"}', values: 3 3 stale}
      - {series: 'troika_ha_quorum{job="troika",qmgr="QM1",instance="b"}', values: 3 3 0 2x19}
      - {series: 'troika_ha_replica_in_sync{job="troika",qmgr="QM1",instance="b",nha="athos"}', values: _ _ _ 0x19}
    promql_expr_test:
      - eval_time: 3m
        expr: count by (alertname, instance, nha) (ALERTS{alertstate="firing"})
        exp_samples: []
      - eval_time: 10m
        expr: count by (alertname, instance, nha) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="TroikaInstanceDown",instance="a"}', value: 1}
          - {labels: '{alertname="TroikaReplicaOutOfSync",nha="athos"}', value: 1}

  - name: One instance is left
    interval: 1m
    input_series:
      - {series: 'troika_active{job="troika",qmgr="QM1",instance="a"}', values: 1 0x9}
      - {series: 'troika_ha_quorum{job="troika",qmgr="QM1",instance="a"}', values: 2 0x9}
    promql_expr_test:
      - eval_time: 1m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: []
      - eval_time: 3m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="TroikaQuorumLost"}', value: 1}
          - {labels: '{alertname="TroikaUnavailable"}', value: 1}

  - name: None is left
    interval: 1m
    input_series:
      - {series: 'up{job="troika",instance="a"}', values: 0x9}
      - {series: 'up{job="troika",instance="b"}', values: 0x9}
    promql_expr_test:
      - eval_time: 1m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="TroikaAllInstancesDown"}', value: 1}

  - name: Three elections are a rolling restart, and more are trouble
    interval: 1m
    input_series:
      - {series: 'troika_ha_elections_total{job="troika",qmgr="QM1",instance="a"}', values: 0x5 1 2 3x20 4+1x10}
    promql_expr_test:
      - eval_time: 15m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: []
      - eval_time: 35m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="TroikaFrequentElections"}', value: 1}

  - name: A queue fills, and its alert outlasts a failover
    interval: 1m
    input_series:
      - {series: 'ibmmq_queue_depth{job="troika",qmgr="QM1",instance="a",queue="Q"}', values: 79 79 79 80 stale}
      - {series: 'ibmmq_queue_attribute_max_depth{job="troika",qmgr="QM1",instance="a",queue="Q"}', values: 100x3 stale}
      - {series: 'ibmmq_queue_depth{job="troika",qmgr="QM1",instance="b",queue="Q"}', values: _ _ _ _ 90 90 100x5}
      - {series: 'ibmmq_queue_attribute_max_depth{job="troika",qmgr="QM1",instance="b",queue="Q"}', values: _ _ _ _ 100x7}
      - {series: 'ibmmq_queue_depth{job="troika",qmgr="QM1",instance="a",queue="CLOSED"}', values: 5x12}
      - {series: 'ibmmq_queue_attribute_max_depth{job="troika",qmgr="QM1",instance="a",queue="CLOSED"}', values: 0x12}
    promql_expr_test:
      - eval_time: 4m
        expr: count by (alertname, queue) (ALERTS{alertstate="firing"})
        exp_samples: []
      - eval_time: 5m
        expr: count by (alertname, queue) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="TroikaQueueFilling",queue="Q"}', value: 1}
      - eval_time: 8m
        expr: count by (alertname, queue) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="TroikaQueueFilling",queue="Q"}', value: 1}
          - {labels: '{alertname="TroikaQueueFull",queue="Q"}', value: 1}

  - name: Old messages matter where there are consumers that take none
    interval: 1m
    input_series:
      - {series: 'ibmmq_queue_oldest_message_age{job="troika",qmgr="QM1",instance="a",queue="Q"}', values: 0+60x30}
      - {series: 'ibmmq_queue_input_handles{job="troika",qmgr="QM1",instance="a",queue="Q"}', values: 1x30}
      - {series: 'ibmmq_queue_mqget_count{job="troika",qmgr="QM1",instance="a",queue="Q"}', values: 7x30}
      - {series: 'ibmmq_queue_oldest_message_age{job="troika",qmgr="QM1",instance="a",queue="BUSY"}', values: 0+60x30}
      - {series: 'ibmmq_queue_input_handles{job="troika",qmgr="QM1",instance="a",queue="BUSY"}', values: 1x30}
      - {series: 'ibmmq_queue_mqget_count{job="troika",qmgr="QM1",instance="a",queue="BUSY"}', values: 0+5x30}
      - {series: 'ibmmq_queue_oldest_message_age{job="troika",qmgr="QM1",instance="a",queue="PARKED"}', values: 0+60x30}
      - {series: 'ibmmq_queue_input_handles{job="troika",qmgr="QM1",instance="a",queue="PARKED"}', values: 0x30}
      - {series: 'ibmmq_queue_mqget_count{job="troika",qmgr="QM1",instance="a",queue="PARKED"}', values: 0x30}
    promql_expr_test:
      - eval_time: 15m
        expr: count by (alertname, queue) (ALERTS{alertstate="firing"})
        exp_samples: []
      - eval_time: 25m
        expr: count by (alertname, queue) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="TroikaQueueStuck",queue="Q"}', value: 1}

  - name: Conditions that must last
    interval: 1m
    input_series:
      - {series: 'troika_dead_letters{job="troika",qmgr="QM1",instance="a"}', values: 0 2x20}
      - {series: 'troika_held{job="troika",qmgr="QM1",instance="a"}', values: 0 1x20}
      - {series: 'troika_application_unbalanced{job="troika",qmgr="QM1",instance="a",application="pay"}', values: 0 1x20}
      - {series: 'ibmmq_channel_status_squash{job="troika",qmgr="QM1",instance="a",channel="TO.B"}', values: 2 1x20}
      - {series: 'ibmmq_channel_status_squash{job="troika",qmgr="QM1",instance="a",channel="IDLE"}', values: 0x21}
    promql_expr_test:
      - eval_time: 5m
        expr: count by (alertname, application, channel) (ALERTS{alertstate="firing"})
        exp_samples: []
      - eval_time: 20m
        expr: count by (alertname, application, channel) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="TroikaDeadLetters"}', value: 1}
          - {labels: '{alertname="TroikaHeld"}', value: 1}
          - {labels: '{alertname="TroikaApplicationUnbalanced",application="pay"}', value: 1}
          - {labels: '{alertname="TroikaChannelRetrying",channel="TO.B"}', value: 1}

  - name: A disk fills
    interval: 1m
    input_series:
      - {series: 'ibmmq_qmgr_log_file_system_in_use_bytes{job="troika",qmgr="QM1",instance="a"}', values: 84x9 90x20}
      - {series: 'ibmmq_qmgr_log_file_system_max_bytes{job="troika",qmgr="QM1",instance="a"}', values: 100x30}
      - {series: 'troika_log_full{job="troika",qmgr="QM1",instance="a"}', values: 0x19 1x9}
    promql_expr_test:
      - eval_time: 9m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: []
      - eval_time: 16m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="TroikaDiskFilling"}', value: 1}
      - eval_time: 22m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="TroikaDiskFilling"}', value: 1}
          - {labels: '{alertname="TroikaDiskFull"}', value: 1}

  - name: One disk of two is slow
    interval: 1m
    input_series:
      - {series: 'troika_log_sync_seconds_bucket{job="troika",qmgr="QM1",instance="a",le="0.064"}', values: 0+90x20}
      - {series: 'troika_log_sync_seconds_bucket{job="troika",qmgr="QM1",instance="a",le="0.256"}', values: 0+100x20}
      - {series: 'troika_log_sync_seconds_bucket{job="troika",qmgr="QM1",instance="a",le="+Inf"}', values: 0+100x20}
      - {series: 'troika_log_sync_seconds_bucket{job="troika",qmgr="QM1",instance="b",le="0.064"}', values: 0+100x20}
      - {series: 'troika_log_sync_seconds_bucket{job="troika",qmgr="QM1",instance="b",le="0.256"}', values: 0+100x20}
      - {series: 'troika_log_sync_seconds_bucket{job="troika",qmgr="QM1",instance="b",le="+Inf"}', values: 0+100x20}
    promql_expr_test:
      - eval_time: 5m
        expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        exp_samples: []
      - eval_time: 15m
        expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="TroikaSlowDisk",instance="a"}', value: 1}

  - name: Certificates that end in 22, 20 and 4 days
    interval: 1m
    input_series:
      - {series: 'troika_certificate_expiry_timestamp_seconds{job="troika",qmgr="QM1",instance="a",use="web",subject="CN=22"}', values: 1900800x9}
      - {series: 'troika_certificate_expiry_timestamp_seconds{job="troika",qmgr="QM1",instance="a",use="web",subject="CN=20"}', values: 1728000x9}
      - {series: 'troika_certificate_expiry_timestamp_seconds{job="troika",qmgr="QM1",instance="a",use="web",subject="CN=4"}', values: 345600x9}
    promql_expr_test:
      - eval_time: 6m
        expr: count by (alertname, subject) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="TroikaCertificateExpiring",subject="CN=20"}', value: 1}
          - {labels: '{alertname="TroikaCertificateExpiring",subject="CN=4"}', value: 1}
          - {labels: '{alertname="TroikaCertificateExpiringSoon",subject="CN=4"}', value: 1}

  - name: The newest backup of a group's hosts counts
    interval: 1m
    input_series:
      - {series: 'troika_backup_last_success_timestamp_seconds{job="troika",qmgr="QM1",instance="a"}', values: 0x1700}
      - {series: 'troika_backup_last_success_timestamp_seconds{job="troika",qmgr="QM1",instance="b"}', values: 80000x1700}
      - {series: 'troika_backup_last_success_timestamp_seconds{job="troika",qmgr="QM2",instance="c"}', values: 0x1700}
    promql_expr_test:
      - eval_time: 26h
        expr: count by (alertname, qmgr) (ALERTS{alertstate="firing"})
        exp_samples: []
      - eval_time: 28h
        expr: count by (alertname, qmgr) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="TroikaBackupOld",qmgr="QM2"}', value: 1}

  - name: One queue manager's branches are completed, and another's stays in doubt
    interval: 1m
    input_series:
      - {series: 'troika_xa_oldest_in_doubt_seconds{job="troika",qmgr="QM1",instance="a"}', values: 0+60x4 0+60x4}
      - {series: 'troika_xa_oldest_in_doubt_seconds{job="troika",qmgr="QM2",instance="b"}', values: 0+60x9}
    promql_expr_test:
      - eval_time: 5m
        expr: count by (alertname, qmgr) (ALERTS{alertstate="firing"})
        exp_samples: []
      - eval_time: 8m
        expr: count by (alertname, qmgr) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="TroikaTransactionInDoubt",qmgr="QM2"}', value: 1}
