#!/usr/bin/env bash
# Run a command with a private one-node Slurm cluster on loopback, then stop the cluster.
# Needs root, and installs Debian's slurm-wlm and munge if they are missing.
set -euo pipefail

if [ "$(id -u)" != 0 ]; then
    echo "Error: slurmd needs root. Run this with sudo, or in a container." >&2
    exit 1
fi
export PATH=$PATH:/usr/sbin
if ! command -v slurmctld >/dev/null || ! command -v munged >/dev/null; then
    apt-get update --quiet
    DEBIAN_FRONTEND=noninteractive apt-get install --quiet --yes --no-install-recommends slurm-wlm munge
fi

home=$(mktemp --directory)
chmod 755 "$home"
daemons=()
stop() {
    timeout 10 scancel --user=root 2>/dev/null || true
    kill "${daemons[@]}" 2>/dev/null || true
    wait
    rm -rf "$home"
}
trap stop EXIT

free_port() {
    python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])'
}

export SLURM_CONF=$home/slurm.conf
cat >"$SLURM_CONF" <<CONF
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=$(free_port)
SlurmdPort=$(free_port)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket=$home/munge.socket
StateSaveLocation=$home/state
SlurmdSpoolDir=$home/spool
SlurmctldPidFile=$home/slurmctld.pid
SlurmdPidFile=$home/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2
PartitionName=main Nodes=localhost Default=YES MaxTime=INFINITE State=UP
CONF

mungekey --create --keyfile="$home/munge.key"
munged --foreground --force --key-file="$home/munge.key" --socket="$home/munge.socket" \
    --pid-file="$home/munged.pid" --seed-file="$home/munge.seed" >"$home/munged.log" 2>&1 &
daemons+=($!)
for _ in {1..50}; do [ -S "$home/munge.socket" ] || sleep 0.1; done
slurmctld -D >"$home/slurmctld.log" 2>&1 &
daemons+=($!)
slurmd -D -N localhost >"$home/slurmd.log" 2>&1 &
daemons+=($!)

for _ in {1..60}; do
    if [ "$(sinfo --noheader --format=%T 2>/dev/null)" = idle ]; then
        "$@"
        exit
    fi
    sleep 0.5
done
echo "Error: Slurm did not start." >&2
tail --lines=20 "$home"/*.log >&2
exit 1
