# Model-labelled, for the public set `jupyterhub-incidents`, from the durations that each report states near its start.
# Four reports whose duration is a matter of opinion are left out.
columns:
  - {name: duration, type: duration, question: "How long did the outage last?"}
files:
  "2i2c/2020-10-28-memory-overload.md": {}
  "2i2c/2022-08-30-utoronto-inaccessible.pdf": {duration: PT58M}
  "2i2c/2022-09-06-utoronto-500.pdf": {duration: PT5H23M}
  "2i2c/2022-10-31-utoronto-500-errors-db-full.pdf": {duration: PT2H33M}
  "2i2c/2022-11-14-lis-hub-zone-pool-resource-exhaustion.pdf": {duration: PT6H30M}
  "2i2c/2023-01-23-Upgrading-ingress-nginx-caused-brief-outage-in-carbonplan.md": {}
  "2i2c/2023-02-01-daskhub-induced-evictions.md": {}
  "2i2c/2025-05-12-earthscope-resource-provisioning-issue.md": {}
  "2i2c/2025-07-11-cloudbank-healthcheck.md": {}
  "2i2c/2025-07-21-openscapes-hub-pods-dying.md": {}
  "2i2c/2025-08-12-leap-outage.md": {duration: PT1H}
  "2i2c/2025-08-20-temple.2i2c.cloud-unreachable.pdf": {duration: PT13M46S}
  "2i2c/2025-08-26-leap-out-of-gpus.pdf": {duration: PT2H13M22S}
  "2i2c/2025-08-29-ucmerced-too-many-users-throttled.pdf": {duration: P4DT1H30M}
  "2i2c/2025-10-03-utoronto-new-server-startup.pdf": {duration: PT23M24S}
  "2i2c/2025-10-08-oceanhackweek-hub-503-response.pdf": {duration: PT20M}
  "2i2c/2025-10-15-earthscope-admin-start-failure.pdf": {duration: PT17M6S}
  "2i2c/2025-10-16-invalid-nfs-configuration.pdf": {duration: PT24M23S}
  "2i2c/2025-10-16-oom-quota-enforcer-neurohackademy.pdf": {duration: PT1H14M}
  "2i2c/2025-10-17-utf8-decoding-xfs-quota.pdf": {duration: PT19M23S}
  "2i2c/2025-11-26-earthscope-provisioning-deeper-dive.pdf": {}
  "2i2c/2026-01-13-redirect-loop-leap.pdf": {duration: PT17H52M20S}
  "2i2c/2026-01-29-build-pods-fail-to-launch-pythia.pdf": {duration: PT21H59M24S}
  "2i2c/2026-01-29-temple-cluster-failed-runtime-check.pdf": {duration: PT7M4S}
  "2i2c/2026-02-11-dubois-user-image-issue.pdf": {duration: PT13H58M}
  "2i2c/2026-02-12-resource-exhaustion-us-west2-hhmi.pdf": {duration: P1DT14H48M54S}
  "2i2c/2026-03-03-projectpythia-binderhub-unable-to-build-images.pdf": {duration: P2DT4H19M45S}
  "2i2c/2026-03-09-BinderHub-URL-responds-Bad-GatewayforProjectPythia.pdf": {duration: PT8H19M9S}
  "2i2c/2026-03-12-LIS-hub-unreachable-after-ingress-migration.pdf": {duration: PT21M3S}
  "berkeley-datahub/2017-02-09-datahub-db-outage.md": {}
  "berkeley-datahub/2017-02-24-autoscaler-incident.md": {duration: PT20M}
  "berkeley-datahub/2017-02-24-proxy-death-incident.md": {duration: PT40M}
  "berkeley-datahub/2017-03-06-helm-config-image-mismatch.md": {duration: PT40M}
  "berkeley-datahub/2017-03-20-too-many-volumes.md": {}
  "berkeley-datahub/2017-04-03-cluster-full-incident.md": {}
  "berkeley-datahub/2017-05-09-gce-billing.md": {}
  "berkeley-datahub/2017-10-10-hung-nodes.md": {}
  "berkeley-datahub/2017-10-19-course-subscription-canceled.md": {}
  "berkeley-datahub/2018-01-25-helm-chart-upgrade.md": {}
  "berkeley-datahub/2018-01-26-hub-slow-startup.md": {}
  "berkeley-datahub/2018-02-06-hub-db-dir.md": {}
  "berkeley-datahub/2018-02-28-hung-node.md": {}
  "berkeley-datahub/2018-06-11-course-subscription-canceled.md": {}
  "berkeley-datahub/2019-02-25-k8s-api-server-down.md": {}
  "berkeley-datahub/2019-05-01-service-account-leak.md": {}
  "berkeley-datahub/2022-01-20-package-dependency-upgrade-incident.md": {duration: PT6H}
  "mybinder/2017-09-27-hub-403.md": {}
  "mybinder/2017-09-29-504.md": {}
  "mybinder/2017-10-17-cluster-full.md": {}
  "mybinder/2017-11-30-oom-proxy.md": {}
  "mybinder/2018-01-04-failed-staging-deploy.md": {}
  "mybinder/2018-01-17-ubuntu-upgrade.md": {}
  "mybinder/2018-01-18-reddit-hug.md": {}
  "mybinder/2018-01-18-ssl-outdated.md": {}
  "mybinder/2018-02-20-jupyterlab-announcement.md": {duration: PT1H50M}
  "mybinder/2018-02-22-nginx-down.md": {}
  "mybinder/2018-03-13-PVC-hub-locked.md": {}
  "mybinder/2018-03-26-no-space-left.md": {duration: PT20M}
  "mybinder/2018-03-31-server-start-fail.md": {}
  "mybinder/2018-07-08-podsnips-aplenty.md": {duration: PT5H}
  "mybinder/2018-07-30-jupyterlab-build-cpu-saturate.md": {}
  "mybinder/2019-02-20-no-logs.md": {}
  "mybinder/2019-03-24-r2d-upgrade.md": {}
  "mybinder/2019-04-03-ingress-cordoned.md": {duration: PT40M}
  "mybinder/2020-07-09-simultaneous-launches-scipy.md": {}
  "mybinder/2022-01-27-prime-version.md": {duration: PT9H}
  "mybinder/2022-06-02-pod-limit.md": {duration: PT9H}
