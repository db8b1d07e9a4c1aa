# docker build --tag image-forensics .
# docker run --rm --interactive --volume /path/to/images:/images:ro --volume image-forensics:/data image-forensics
FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked --package image-forensics \
    && apt-get update && apt-get install --yes --no-install-recommends python3 \
    && python3 host/packaging/notices.py > THIRD-PARTY-NOTICES.txt

FROM debian:bookworm-slim
RUN useradd --system --home-dir /data --create-home forensics && mkdir /images
COPY --from=build /source/target/release/image-forensics /usr/local/bin/
COPY --from=build /source/LICENSE /source/THIRD-PARTY-NOTICES.txt /usr/share/doc/image-forensics/
USER forensics
# It compiles the components, so that no container has to.
RUN image-forensics doctor
VOLUME /data
ENTRYPOINT ["image-forensics"]
CMD ["serve", "/images"]
