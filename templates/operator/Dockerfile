FROM node:26-trixie-slim AS build
WORKDIR /app
COPY . .
RUN npm ci && npm run build

FROM gcr.io/distroless/nodejs26-debian13:nonroot
COPY --from=build /app/package.json /app/
COPY --from=build /app/dist /app/dist
USER 65532:65532
ENTRYPOINT ["/nodejs/bin/node", "/app/dist/main.js"]
CMD ["run"]
