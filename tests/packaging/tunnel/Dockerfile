# One image for the relay, the sites and the analyst: comine, with Debian's OpenSSH and iptables.
FROM comine:demo
USER root
COPY debs /debs
RUN export DEBIAN_FRONTEND=noninteractive; \
    if [ -n "$(ls /debs)" ]; then dpkg --skip-same-version --refuse-downgrade --force-unsafe-io --install /debs/*.deb; \
    else apt-get update && apt-get install -y --no-install-recommends openssh-server iptables; fi
COPY systemctl /usr/local/bin/
COPY comine-tunnel.service /etc/systemd/system/
RUN mkdir -p /run/sshd && install -d -m 777 /exchange
WORKDIR /exchange
