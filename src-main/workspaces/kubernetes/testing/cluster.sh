# Runs a one-node Kubernetes until its input ends. Arguments: the stage, and the cluster's folder, which cluster.ts
# has filled. Each stage runs the next one in more namespaces.
set -eu
stage=$1 folder=$2
# The cluster's root is this ordinary user, so its kubelet cannot change the machine's sysctls, cgroups or firewall.
FIRST_USER=300000
cd "$folder"

# This stage outlives the test's process, so the folder goes even if that process is killed.
keep() {
  trap 'cd /; rm -rf "$folder"' EXIT
  trap '' PIPE
  unshare --mount --pid --fork --mount-proc --kill-child sh cluster.sh prepare "$folder"
}

prepare() {
  chown -hR "$FIRST_USER:$FIRST_USER" .
  # The programs are in root's cache, which the cluster's user cannot enter.
  for link in programs/*; do
    program=bin/${link##*/}
    touch "$program"
    mount --bind -o ro "$(readlink "$link")" "$program"
  done
  unshare --user sleep infinity &
  while [ "$(readlink /proc/$!/ns/user)" = "$(readlink /proc/1/ns/user)" ]; do sleep 0.01; done
  for map in uid_map gid_map; do echo "0 $FIRST_USER 65536" >/proc/$!/$map; done
  nsenter --user --target $! unshare --net --mount --pid --uts --ipc --fork --mount-proc sh cluster.sh run "$folder"
}

daemon() { "$@" </dev/null >"logs/$1" 2>&1 & }

wait_for() {
  limit=$(($(date +%s) + 90))
  until "$@" >logs/waiting 2>&1; do
    if [ "$(date +%s)" -gt $limit ]; then
      echo "This never succeeded: $*" >&2
      tail -n 6 logs/* | cut -c -300 >&2
      kill -USR1 1
      exit 1
    fi
    sleep 0.1
  done
}

takes_pods() {
  [ "$(kubectl get nodes -o 'jsonpath={..taints}{..conditions[?(@.type=="Ready")].status}')" = True ]
}

start() {
  trap '[ $? = 0 ] || kill -USR1 1' EXIT
  hostname node
  mount --make-rshared /
  for path in /run /opt /var/lib /var/log /usr/libexec; do
    mkdir -p "private$path"
    mount --bind "private$path" $path
  done
  ip link set lo up
  ip link add pods up type bridge
  ip address add 10.90.0.1/24 dev pods
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 7 -subj /CN=cluster \
    -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out certificate.pem 2>logs/openssl

  daemon etcd --data-dir=etcd --unsafe-no-fsync
  daemon kube-apiserver --etcd-servers=http://127.0.0.1:2379 --bind-address=127.0.0.1 --advertise-address=10.90.0.1 \
    --authorization-mode=RBAC --token-auth-file=tokens.csv --service-cluster-ip-range=10.91.0.0/24 \
    --tls-cert-file=certificate.pem --tls-private-key-file=key.pem --service-account-issuer=cluster \
    --service-account-key-file=certificate.pem --service-account-signing-key-file=key.pem \
    --kubelet-client-certificate=certificate.pem --kubelet-client-key=key.pem \
    --kubelet-preferred-address-types=InternalIP
  daemon containerd --config containerd.toml
  # A socket in the folder is the only way into the cluster's network.
  daemon socat -b 65536 UNIX-LISTEN:api.sock,fork,backlog=1024 TCP:127.0.0.1:6443,nodelay
  wait_for test -S /run/containerd/containerd.sock
  tar -c -C image manifest.json config.json layer.tar | ctr --namespace k8s.io images import - >logs/import

  wait_for kubectl get --raw /readyz
  kubectl create namespace muster >logs/rights
  kubectl create --namespace muster -f rights.yaml >>logs/rights
  daemon kube-controller-manager --kubeconfig="$KUBECONFIG" --leader-elect=false --secure-port=0
  daemon kube-scheduler --kubeconfig="$KUBECONFIG" --leader-elect=false --secure-port=0
  daemon kubelet --kubeconfig="$KUBECONFIG" --config=kubelet.json --node-ip=10.90.0.1
  wait_for takes_pods
  wait_for kubectl get --namespace muster serviceaccount default
  echo ready
}

# This stage is process 1 of the cluster, so everything in the cluster ends with it.
run() {
  export HOME="$folder" KUBECONFIG="$folder/inside.json" PATH="$folder/bin:$PATH"
  trap 'exit 1' USR1
  exec 3<&0
  start &
  cat <&3 >/dev/null &
  wait $!
}

$stage
