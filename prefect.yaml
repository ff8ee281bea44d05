# Deployments for a Prefect server of your own. The worker needs riverwq installed, and the workspace on its disk:
#
#   prefect worker start --pool riverwq --type process --install-policy never
#   RIVERWQ_WORKSPACE=/srv/river prefect --no-prompt deploy --all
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

# Prefect's limit holds within one deployment. Across them, the workspace's own lock keeps runs apart.
deployments:
  - name: monthly
    entrypoint: flows.monthly:monthly
    parameters: *parameters
    work_pool: *work_pool
    concurrency_limit: 1
    schedules:
      - cron: "0 6 5 * *"
        timezone: UTC # keep it the same as schedule.timezone in riverwq.toml, which gives a run its month

  - name: retrain
    entrypoint: flows.models:retrain
    parameters: *parameters
    work_pool: *work_pool
    concurrency_limit: 1

  - name: backfill
    entrypoint: flows.models:backfill
    parameters: *parameters
    work_pool: *work_pool
    concurrency_limit: 1
