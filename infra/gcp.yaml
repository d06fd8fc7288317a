# A Ray cluster on Google Cloud for `semnmt cluster`: a CPU head, and spot GPU workers that scale from zero. See docs/cloud.md.
cluster_name: semnmt
max_workers: 4
idle_timeout_minutes: 5
upscaling_speed: 4.0

provider:
  type: gcp
  region: us-central1
  availability_zone: us-central1-a
  project_id: null  # yours; if null, $GOOGLE_CLOUD_PROJECT
  cache_stopped_nodes: false  # delete; a stopped instance's disk is still billed

head_node_type: head
available_node_types:
  head:
    resources: {CPU: 0}  # keeps trials off it
    node_config:
      machineType: n2-standard-4
      disks:
        - boot: true
          autoDelete: true
          initializeParams:
            diskSizeGb: 200
            sourceImage: projects/ubuntu-os-cloud/global/images/family/ubuntu-2404-lts-amd64
      # A project's default network also admits RDP, and all of its other machines. `semnmt cluster up` creates this
      # one, which admits SSH, and otherwise only its own machines.
      networkInterfaces: &network
        - network: global/networks/semnmt
          accessConfigs: [{name: External NAT, type: ONE_TO_ONE_NAT}]
      # Ray logs in with a key in the project's metadata, which OS Login would ignore.
      metadata: &metadata
        items: [{key: enable-oslogin, value: "FALSE"}]
  gpu:
    min_workers: 0
    resources: {CPU: 4, GPU: 1}  # change these with the machine type
    node_config:
      machineType: g2-standard-4  # has one L4
      scheduling:
        provisioningModel: SPOT
        instanceTerminationAction: DELETE  # `ray down` does not see a pre-empted machine that was only stopped
        onHostMaintenance: TERMINATE
        automaticRestart: false
      disks:
        - boot: true
          autoDelete: true
          initializeParams:
            diskSizeGb: 150
            sourceImage: projects/ubuntu-os-accelerator-images/global/images/family/ubuntu-accelerator-2404-amd64-with-nvidia-580
      networkInterfaces: *network
      metadata: *metadata
      # The account that Ray creates for the head, limited here to storage. PROJECT_ID is filled in.
      serviceAccounts:
        - email: ray-autoscaler-sa-v1@PROJECT_ID.iam.gserviceaccount.com
          scopes: ["https://www.googleapis.com/auth/devstorage.read_write"]

# `ray up` copies this machine's ~/.ray/auth_token, which it creates if need be, to the head, and the head to each worker.
auth_mode: token
auth: {ssh_user: ubuntu}

# `semnmt cluster up` adds ~/semnmt/package: the code that you run, and the versions that it runs on.
file_mounts: {}
cluster_synced_files: []

# For a list that is left out, Ray has one of its own, with a nightly build and a dashboard open to the network.
initialization_commands: []
setup_commands:
  - bash ~/semnmt/package/setup.sh ~/semnmt
head_setup_commands: []
worker_setup_commands: []

# With usage reports off, Ray still reports that they are off, unless it has nowhere to send that.
head_start_ray_commands:
  - ~/semnmt/venv/bin/ray stop
  - >-
    ulimit -n 65536; RAY_USAGE_STATS_REPORT_URL=http://127.0.0.1:9/
    ~/semnmt/venv/bin/ray start --head --port=6379 --include-dashboard=false --disable-usage-stats
    --autoscaling-config=$HOME/ray_bootstrap_config.yaml
  - cp "${TMPDIR:-/tmp}/ray/ray_current_cluster" ~/semnmt/address
worker_start_ray_commands:
  - ~/semnmt/venv/bin/ray stop
  - ulimit -n 65536; ~/semnmt/venv/bin/ray start --address=$RAY_HEAD_IP:6379 --disable-usage-stats
