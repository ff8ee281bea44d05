# Deployments for a Prefect server of your own. The worker needs riverwq installed, and the workspace on its disk:
#
#   prefect worker start --pool riverwq --type process --install-policy never
#   RIVERWQ_WORKSPACE=/srv/river prefect --no-prompt deploy --all
#
# For each further workspace on that server, also set RIVERWQ_SUFFIX, such as "-upland", to give it its own deployments.
name: riverwq

# The code comes from the installed package, so nothing is pulled.
pull:
  - prefect.deployments.steps.set_working_directory:
      directory: "."

definitions:
  work_pool: &work_pool
    name: riverwq
    job_variables:
      env:
        DO_NOT_TRACK: "1"
        GX_ANALYTICS_ENABLED: "false"
        PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY: "false"
        PREFECT_SERVER_ANALYTICS_ENABLED: "false"
  parameters: &parameters
    workspace: "{{ $RIVERWQ_WORKSPACE }}"

# Set no concurrency_limit: a server that is killed never frees the slot. The workspace's own lock keeps runs apart.
deployments:
  - name: "monthly{{ $RIVERWQ_SUFFIX }}"
    entrypoint: flows.monthly:monthly
    parameters: *parameters
    work_pool: *work_pool
    schedules:
      - cron: "0 6 5 * *"
        timezone: UTC # keep it the same as schedule.timezone in riverwq.toml, which gives a run its month

  - name: "retrain{{ $RIVERWQ_SUFFIX }}"
    entrypoint: flows.models:retrain
    parameters: *parameters
    work_pool: *work_pool

  - name: "backfill{{ $RIVERWQ_SUFFIX }}"
    entrypoint: flows.models:backfill
    parameters: *parameters
    work_pool: *work_pool
