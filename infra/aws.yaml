# A Ray cluster on AWS for `semnmt cluster`: a CPU head, and spot GPU workers that scale from zero. See docs/cloud.md.
cluster_name: semnmt
max_workers: 4
idle_timeout_minutes: 5
upscaling_speed: 4.0

# Ray gives the nodes a security group that admits SSH, and otherwise only each other.
provider:
  type: aws
  region: us-west-2
  cache_stopped_nodes: false  # terminate; a stopped instance's disk is still billed

head_node_type: head
available_node_types:
  head:
    resources: {CPU: 0}  # keeps trials off it
    node_config:
      InstanceType: m6i.xlarge
      ImageId: resolve:ssm:/aws/service/canonical/ubuntu/server/24.04/stable/current/amd64/hvm/ebs-gp3/ami-id
      IamInstanceProfile: {Name: semnmt-head}  # `semnmt cluster up` creates both profiles
      MetadataOptions: {HttpTokens: required}
      BlockDeviceMappings:
        - DeviceName: /dev/sda1
          Ebs: {VolumeSize: 200, VolumeType: gp3, Encrypted: true, DeleteOnTermination: true}
  gpu:
    min_workers: 0
    resources: {CPU: 4, GPU: 1}  # change these with the instance type
    node_config:
      InstanceType: g5.xlarge
      ImageId: resolve:ssm:/aws/service/deeplearning/ami/x86_64/base-oss-nvidia-driver-gpu-ubuntu-24.04/latest/ami-id
      InstanceMarketOptions:
        MarketType: spot
        SpotOptions: {SpotInstanceType: one-time, InstanceInterruptionBehavior: terminate}
      IamInstanceProfile: {Name: semnmt-worker}
      MetadataOptions: {HttpTokens: required}
      BlockDeviceMappings:
        - DeviceName: /dev/sda1
          Ebs: {VolumeSize: 150, VolumeType: gp3, Encrypted: true, DeleteOnTermination: true}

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
