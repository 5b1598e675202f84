#!/bin/bash
# Run a small DAG locally and through a real one-node SLURM, and compare the tables. In mid-run,
# one job is cancelled and the next preempted.
# Usage: run.sh PYTHON. Needs apt and root. Nothing is installed: the packages are unpacked into a
# temporary folder, and the daemons live in namespaces that have only a loopback interface.
set -euo pipefail

python=$1
here=$(cd "$(dirname "$0")" && pwd)
project=$here/../..

workflow() {
    local folder=$1
    shift
    timeout 900 "$python" -m snakemake --snakefile "$project/Snakefile" --directory "$work/$folder" \
        --configfile "$here/study.yaml" "$@"
}

unpack_slurm() {
    mkdir -p "$work"/debs/partial "$work"/root/usr/{bin,sbin,lib} "$work"/root/etc/slurm
    ln -s usr/bin usr/sbin usr/lib "$work/root"
    apt-get install --quiet=2 --download-only --reinstall --no-install-recommends \
        -o Dir::Cache::archives="$work/debs" slurmctld slurmd slurm-client munge iproute2
    for deb in "$work"/debs/*.deb; do
        dpkg --fsys-tarfile "$deb" | tar --extract --keep-directory-symlink --directory "$work/root"
    done
    for daemon in "$work"/root/usr/sbin/*-wlm; do # the links that an installation would make
        ln -s "${daemon##*/}" "${daemon%-wlm}"
    done
    cp "$here/sacct" "$work/root/usr/bin/sacct"
}

start_slurm() {
    sed "s|@WORK@|$work|" "$here/slurm.conf" >"$work/root/etc/slurm/slurm.conf"
    hostname localhost
    for folder in usr etc; do
        mount -t overlay overlay -o "lowerdir=$work/root/$folder:/$folder" "/$folder"
    done
    ip link set lo up
    ip address add 127.0.0.2/8 dev lo # without a second address, SLURM's look-ups fail
    mungekey --create --keyfile "$work/munge.key"
    munged --force --key-file "$work/munge.key" --socket "$work/munge.socket" \
        --pid-file "$work/munge.pid" --log-file "$work/munge.log" --seed-file "$work/munge.seed"
    slurmctld
    slurmd
    for _ in $(seq 30); do
        [[ $(sinfo --noheader --format %T) == idle ]] && return
        sleep 1
    done
    echo "SLURM did not start: see $work/slurmctld.log and slurmd.log" >&2
    return 1
}

wait_until_at_work() { # for the job of this number to begin its first step
    until grep -qs "^\(local\)\?rule simulation_nuisances" "$work"/slurm/.snakemake/slurm_logs/*/"$1".log; do
        sleep 0.2
    done
}

disturb() {
    wait_until_at_work 1
    scancel 1
    wait_until_at_work 2
    sbatch --quiet --partition urgent --exclusive --output /dev/null --wrap true
}

if [[ $# == 2 ]]; then # inside the namespaces, whose processes all end with this one
    work=$2
    start_slurm
    disturb &
    workflow slurm --profile "$project/profiles/slurm" --default-resources slurm_partition=test \
        --slurm-init-seconds-before-status-checks 2 --seconds-between-status-checks 2
    squeue --noheader --states all --partition test --sort i --format "%T %C" >"$work/jobs"
    exit
fi

work=$(mktemp --directory)
chmod 755 "$work" # apt downloads as its own user
echo "Working in $work, which is kept on failure"
unpack_slurm
workflow local --cores 2
unshare --net --mount --uts --pid --fork --kill-child --mount-proc "$0" "$python" "$work"

# The batch's three steps are one job, on one core, which ends well at its third attempt.
diff "$work/jobs" <(printf '%s 1\n' CANCELLED PREEMPTED COMPLETED)
for table in mse.csv ratios.csv main/means.csv main/table{2,3,4}.tex; do
    cmp "$work"/{local,slurm}/results/simulation/"$table"
done
echo "After a cancelled and a preempted job, SLURM gave the same tables as the local run"
rm -r "$work"
