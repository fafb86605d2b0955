ARG BASE_IMAGE=python:3.11-slim
FROM ${BASE_IMAGE}

COPY pyproject.toml README.md /source/
COPY comine /source/comine
COPY party /source/party
COPY coordinator /source/coordinator
ARG EXTRAS=
RUN pip install --no-cache-dir "/source${EXTRAS:+[$EXTRAS]}" && rm -r /source

# Named volumes take their owner from these folders.
RUN useradd --uid 10001 --create-home comine && install -d -o comine -g comine /state /out
USER comine
ENV COMINE_HOME=/state/home

# Compile the kernels into the image. Another kind of processor compiles its own on the first start.
RUN python -m comine.protocols.warm_up

EXPOSE 7443
CMD ["comine-party", "serve"]
