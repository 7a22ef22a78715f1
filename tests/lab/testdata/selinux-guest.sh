#!/usr/bin/env bash
# What selinux.sh runs in its guest.
set -euo pipefail
denials() { journalctl --quiet --no-pager --grep 'avc: +denied' --output cat | grep -E 'troika|mqm' || true; }
trap 'echo "Failed: $BASH_COMMAND"; denials; journalctl --no-pager --lines 20 --unit "troika*"' ERR

[ "$(getenforce)" = Enforcing ]
dpkg --install /root/packages/*.deb
crtmqm -p 1414 QM1
systemctl enable --now troika@QM1
echo 'DEFINE QLOCAL(ORDERS) DEFPSIST(YES)' | runmqsc QM1
echo 'three horses' | amqsput ORDERS QM1

systemctl kill --signal KILL troika@QM1
until [ "$(systemctl show --value --property NRestarts troika@QM1)" = 1 ] && systemctl --quiet is-active troika@QM1; do
	sleep 1
done
[[ $(amqsbcg ORDERS QM1) == *'three horses'* ]]
echo "The instance runs as $(ps -o label= -p "$(systemctl show --value --property MainPID troika@QM1)")."

systemctl start troika-backup@QM1 troika-tls-renew
[ -n "$(ls /var/backups/troika/QM1)" ]
systemctl stop troika@QM1
[ -z "$(denials)" ]
echo 'Every step has passed.'
