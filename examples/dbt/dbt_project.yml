name: audience
version: "1.0"
profile: audience

flags:
  send_anonymous_usage_stats: false
