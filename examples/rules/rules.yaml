# Rules to try on your recorded calls: holdpoint rehearse --rules examples/rules/rules.yaml
- { name: Tests, command: npm test, action: pass }
- { name: Ask before a push, command: git push, action: hold }
