# The demo as three containers: `docker compose up --build --exit-code-from coordinator`.
# A network of four sites: `docker compose build prepare && docker compose run --rm network`.
# The reports appear in ./compose-out, which Docker makes as root. deploy/docker-compose.yml is for a real site.
name: comine-demo

x-hardened: &hardened
  image: comine:demo
  pull_policy: never
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  tmpfs: [/tmp]

x-site: &site
  <<: *hardened
  depends_on:
    prepare: {condition: service_completed_successfully}
  healthcheck:
    test: [CMD, comine-party, health]
    interval: 2s
    timeout: 10s
    start_period: 120s

services:
  # Makes the identities, the synthetic data and the standing approvals, then exits.
  prepare:
    <<: *hardened
    build:
      context: .
      args:
        BASE_IMAGE: ${BASE_IMAGE:-python:3.11-slim}
    attach: false  # or its exit would end the whole run
    user: root
    cap_add: [CHOWN, DAC_OVERRIDE, FOWNER]
    network_mode: none
    environment: {XDG_CACHE_HOME: /tmp}
    command: [python, -m, coordinator.sandbox.compose, prepare, /volumes, /out, "10001"]
    volumes:
      - north:/volumes/north
      - south:/volumes/south
      - east:/volumes/east
      - west:/volumes/west
      - analyst:/volumes/analyst
      - ./compose-out:/out

  north:
    <<: *site
    volumes: ["north:/state", "north-kernels:/home/comine"]

  south:
    <<: *site
    volumes: ["south:/state", "south-kernels:/home/comine"]

  coordinator:
    <<: *hardened
    depends_on:
      north: {condition: service_healthy}
      south: {condition: service_healthy}
    command: [python, -m, coordinator.sandbox.compose, perform, /out]
    volumes: ["analyst:/state", "analyst-kernels:/home/comine", "./compose-out:/out"]

  east:
    <<: *site
    profiles: [network]
    volumes: ["east:/state", "east-kernels:/home/comine"]

  west:
    <<: *site
    profiles: [network]
    volumes: ["west:/state", "west-kernels:/home/comine"]

  network:
    <<: *hardened
    profiles: [network]
    depends_on:
      north: {condition: service_healthy}
      south: {condition: service_healthy}
      east: {condition: service_healthy}
      west: {condition: service_healthy}
    command: [python, -m, coordinator.sandbox.compose, network, /out]
    volumes: ["analyst:/state", "analyst-kernels:/home/comine", "./compose-out:/out"]

volumes:
  north:
  south:
  east:
  west:
  analyst:
  north-kernels:
  south-kernels:
  east-kernels:
  west-kernels:
  analyst-kernels:
