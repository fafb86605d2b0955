# One real site. Put cards and data files in ./inbox; docs/deploy.md has the commands.
name: comine

services:
  site:
    image: comine:site
    build:
      context: ..
      args:
        BASE_IMAGE: ${BASE_IMAGE:-python:3.11-slim}
        EXTRAS: ${EXTRAS:-}
    restart: unless-stopped
    ports: ["7443:7443"]
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    tmpfs: [/tmp]
    ulimits: {core: 0}
    volumes: ["state:/state", "kernels:/home/comine", "./inbox:/inbox:ro"]
    healthcheck:
      test: [CMD, comine-party, health]
      interval: 30s
      timeout: 10s
      start_period: 120s

volumes:
  state:
  kernels:
